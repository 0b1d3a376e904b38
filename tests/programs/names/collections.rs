// Allocates through Rust's standard library.
use std::collections::HashMap;
use std::mem::forget;

static mut SINK: usize = 0;

fn keep<T>(value: T) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), Box::into_raw(Box::new(value)) as usize) }
}

struct Tree(usize);

impl Clone for Tree {
    #[inline(never)]
    fn clone(&self) -> Tree {
        keep(vec![1u8; self.0]); // blamed: <collections::Tree as core::clone::Clone>::clone
        Tree(0)
    }
}

#[inline(never)]
fn vector(size: usize) {
    let mut items = Vec::new();
    for i in 0..size / 8 {
        items.push(i); // blamed: collections::vector
    }
    keep(items);
}

#[inline(never)]
fn table(size: usize) {
    let mut map = HashMap::new();
    for i in 0..size / 32 {
        map.insert(i, i); // blamed: collections::table
    }
    keep(map);
}

#[inline(never)]
fn text(size: usize) {
    let part = "x".repeat(size / 100);
    for i in 0..100 {
        keep(format!("{}{}", i, part)); // blamed: collections::text
    }
}

#[inline(never)]
fn boxed() {
    keep(Box::new([7u8; 500_000])); // blamed: collections::boxed
}

fn main() {
    let size = 1_000_000 * std::env::args().count();
    vector(size);
    table(size);
    text(size);
    boxed();
    forget(Tree(size).clone());
}
