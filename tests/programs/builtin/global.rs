//! A global allocator over jemalloc, as the usual crates have. Prints the bytes that jemalloc says `index` took.
use std::alloc::{GlobalAlloc, Layout};
use std::collections::HashMap;
use std::os::raw::{c_char, c_int, c_void};

extern "C" {
    fn own_mallocx(size: usize, flags: c_int) -> *mut u8;
    fn own_rallocx(block: *mut u8, size: usize, flags: c_int) -> *mut u8;
    fn own_sdallocx(block: *mut u8, size: usize, flags: c_int);
    fn own_mallctl(name: *const c_char, old: *mut u64, size: *mut usize, new: *mut c_void, new_size: usize) -> c_int;
}

struct Jemalloc;

fn flags(layout: Layout) -> c_int {
    if layout.align() > 8 { layout.align().trailing_zeros() as c_int } else { 0 }
}

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        own_mallocx(layout.size(), flags(layout))
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        own_sdallocx(block, layout.size(), flags(layout))
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        own_rallocx(block, size, flags(layout))
    }
}

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

fn counter(name: &[u8]) -> u64 {
    let (mut value, mut size) = (0, 8);
    assert_eq!(unsafe { own_mallctl(name.as_ptr().cast(), &mut value, &mut size, std::ptr::null_mut(), 0) }, 0);
    value
}

fn held() -> u64 {
    counter(b"thread.allocated\0") - counter(b"thread.deallocated\0")
}

#[inline(never)]
fn index(count: u32) -> HashMap<String, Vec<u32>> {
    let mut words: HashMap<String, Vec<u32>> = HashMap::new();
    for i in 0..10 * count {
        words.entry(format!("word {}", i % count)).or_default().push(i);
    }
    words
}

fn main() {
    let count = std::env::args().nth(1).map_or(20_000, |word| word.parse().unwrap());
    let before = held();
    let words = index(count);
    let taken = held() - before;
    std::mem::forget(words);
    println!("{}", taken);
}
