//! Counts the bytes that each thread holds, which finds what no budget knows of, such as a cycle of `Rc`s.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        HELD.set(HELD.get() + size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, size) }
    }
}

/// The outcome of some work, and how many more bytes this thread holds after it.
pub fn kept_by<T>(work: impl FnOnce() -> T) -> (T, isize) {
    let before = HELD.get();
    let outcome = work();
    (outcome, HELD.get() - before)
}

#[test]
fn only_what_is_not_freed_counts() {
    assert_eq!(kept_by(|| drop(vec![0u8; 100])).1, 0);
    assert_eq!(kept_by(|| vec![0u8; 100]).1, 100);
}
