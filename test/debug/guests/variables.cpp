// Classes, references and namespaces, for a debugger to read.
extern "C" int printf(const char *format, ...);

namespace shapes {

int made = 3;
static int limit = 12;

struct Named {
    const char *name;
};

template <typename Number> struct Box : Named {
    static int count;
    Number width;
    Number height;
    Number area(const Number &scale) const {
        return width * height * scale;
    }
};

template <typename Number> int Box<Number>::count = 9;

int width_of(const Box<int> &box) {
    return box.width;
}

int twice(int number) {
    return 2 * number;
}

double twice(double number) {
    return 2 * number;
}

} // namespace shapes

int main() {
    shapes::Box<int> box = {{"box"}, 4, 5};
    int area = box.area(shapes::made + shapes::limit++);
    printf("%d %f\n", shapes::twice(area + box.count + width_of(box)), shapes::twice(1.5));
}
