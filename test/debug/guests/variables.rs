// Variables of every kind, for a debugger to read.
#![allow(dead_code)]

enum Shape {
    Dot,
    Circle { radius: u32 },
    Pair(i16, i16),
}

struct Point {
    x: i32,
    y: f64,
}

struct Node<'a> {
    value: i32,
    name: &'a str,
    items: &'a [i32],
    point: &'a Point,
    shape: &'a Shape,
    next: Option<&'a Node<'a>>,
}

static mut VISITS: u64 = 40;

#[inline(never)]
fn show(value: i32) {
    println!("{}", value);
}

#[inline(never)]
fn visit(node: &Node, text: &str, numbers: &[i32], shape: &Shape) -> i32 {
    let maybe = node.next.map(|next| next.value);
    let size = match *shape {
        Shape::Dot => 0,
        Shape::Circle { radius } => radius as i32,
        Shape::Pair(left, right) => (left + right) as i32,
    };
    unsafe { VISITS += 1 };
    show(size);
    show(text.as_bytes()[text.len() - 1] as i32 + numbers[numbers.len() - 1] + node.items[0]);
    maybe.unwrap_or(0) + node.point.x + node.point.y as i32 + node.name.len() as i32
}

fn main() {
    let count = std::env::args().count();
    let numbers = [10, 20, 30, 40];
    let point = Point { x: -1, y: 2.5 };
    let shapes = [Shape::Dot, Shape::Circle { radius: 7 }, Shape::Pair(1, 2)];
    let shape = &shapes[count];
    let last = Node { value: 2, name: "last", items: &numbers, point: &point, shape, next: None };
    let first = Node { value: 1, name: "first", items: &numbers[1..], next: Some(&last), ..last };
    show(visit(&first, &"a text"[count + 1..], &numbers[count..], shape));
    show(unsafe { VISITS } as i32);
}
