// Variables of every kind, for a debugger to read.
#include <stddef.h>
#include <stdio.h>

typedef enum Colour {
    RED,
    GREEN,
    BLUE = -3
} Colour;

struct Node {
    int value;
    struct Node *next;
    const char *name;
    unsigned small : 3;
    Colour colour;
    double *weights;
};

typedef struct Point {
    int x;
    int y;
} Point;

long long total = -5000000000;
static short primes[4] = {2, 3, 5, 7};
const char *names[2] = {"first", "second"};
struct Node *head;

__attribute__((noinline)) void show(int value) {
    printf("%d\n", value);
}

static inline __attribute__((always_inline)) void show_twice(int once) {
    show(once);
    show(once + 1);
}

__attribute__((noinline)) int visit(struct Node *node, int *array, const char *text, double scale,
                                    struct Node **link, void *opaque) {
    static int visits = 40;
    Point point = {array[0], array[1]};
    int sum = visits++;
    for (int index = 0; index < 3; index++) {
        int sum = array[index] * primes[index]++;
        show_twice(sum);
    }
    show(point.x * (int)scale + text[0] + (*link)->value + *(int *)opaque);
    return sum + node->next->value + point.y;
}

int main(int count, char **arguments) {
    int numbers[3] = {10 * count, 20, 30};
    double weights[2] = {0.5, -2.25};
    struct Node last = {2, NULL, NULL, 1, GREEN, NULL};
    struct Node first = {1, &last, names[0], 5, BLUE, weights};
    head = &first;
    total += visit(head, numbers, names[1], 1.5 * count, &first.next, &last);
    return arguments[0] == NULL;
}
