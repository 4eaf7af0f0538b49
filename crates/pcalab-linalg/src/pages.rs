//! Large buffers in huge pages, which the system hands over several times faster than small ones.

use bytemuck::Pod;
use faer::Mat;

/// `length` zeros.
pub fn zeros<T: Pod>(length: usize) -> Vec<T> {
    let numbers = vec![T::zeroed(); length];
    advise(numbers.as_ptr().addr(), length * size_of::<T>());
    numbers
}

/// An empty vector with room for `length` numbers.
pub fn room_for<T>(length: usize) -> Vec<T> {
    let numbers = Vec::<T>::with_capacity(length);
    advise(numbers.as_ptr().addr(), length * size_of::<T>());
    numbers
}

/// A matrix of zeros.
pub fn large_zeros<T: Pod>(rows: usize, columns: usize) -> Mat<T> {
    let mut matrix = Mat::<T>::with_capacity(rows, columns);
    advise(matrix.as_ptr().addr(), rows * columns * size_of::<T>());
    matrix.resize_with(rows, columns, |_, _| T::zeroed());
    matrix
}

#[allow(unused_variables, reason = "only Linux takes the advice")]
fn advise(start: usize, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let first = start.next_multiple_of(HUGE_PAGE);
    let end = (start + bytes) / HUGE_PAGE * HUGE_PAGE;
    #[cfg(target_os = "linux")]
    if first < end {
        // SAFETY: this advice changes neither the contents nor the validity of any memory.
        unsafe { libc::madvise(first as *mut libc::c_void, end - first, libc::MADV_HUGEPAGE) };
    }
}
