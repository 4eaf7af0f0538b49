//! Runs work off the interpreter's thread, so that it holds no lock, can be stopped and cannot crash it.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pcalab::Interrupt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::{ThreadPool, ThreadPoolBuilder};

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(30);

thread_local! {
    /// Each Python thread has its own. So stopping one fit stops no other, and there is no lock for
    /// a fork to find held.
    static IDLE: Cell<Option<Workers>> = const { Cell::new(None) };
}

struct Workers {
    pool: Option<ThreadPool>,
    threads: usize,
    /// Threads keep the affinity that they were started with.
    affinity: Option<BTreeSet<usize>>,
    process: u32,
    interrupt: Interrupt,
}

impl Workers {
    fn new(threads: usize, affinity: Option<BTreeSet<usize>>) -> PyResult<Self> {
        let interrupt = Interrupt::default();
        let watched = interrupt.clone();
        let pool =
            ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| watched.watch());
        let pool = pool.build().map_err(|error| {
            PyRuntimeError::new_err(format!("cannot start threads ({error}); lower n_jobs"))
        })?;
        Ok(Self { pool: Some(pool), threads, affinity, process: std::process::id(), interrupt })
    }

    /// This thread's idle workers if they suit, or else new ones.
    fn take(py: Python<'_>, threads: usize) -> PyResult<Self> {
        let affinity = affinity(py);
        let suit = |workers: &Self| {
            workers.are_alive() && workers.threads == threads && workers.affinity == affinity
        };
        IDLE.take().filter(suit).map_or_else(|| Self::new(threads, affinity), Ok)
    }

    fn pool(&self) -> &ThreadPool {
        self.pool.as_ref().expect("only a drop takes it")
    }

    /// A fork copies a pool, but not its threads.
    fn are_alive(&self) -> bool {
        self.process == std::process::id()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if !self.are_alive() {
            std::mem::forget(self.pool.take());
        }
    }
}

/// The cores that this thread may run on, where the system tells.
fn affinity(py: Python<'_>) -> Option<BTreeSet<usize>> {
    static ASK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    ASK.import(py, "os", "sched_getaffinity").ok()?.call1((0,)).ok()?.extract().ok()
}

/// The number of cores that this thread's affinity and any container's quota allow.
#[pyfunction]
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Makes the current thread a pool of one, so that it can do quick work without waking another.
pub fn enlist_this_thread() {
    std::mem::forget(ThreadPoolBuilder::new().num_threads(1).use_current_thread().build());
}

/// The result of very brief `work`, on any number of threads.
///
/// Outside a pool, even a question to rayon starts its global one. That ignores `n_jobs`, and a forked
/// child would wait for its threads for ever. So whatever may reach rayon goes through this module.
pub fn in_any_pool<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    if rayon::current_thread_index().is_some() {
        return Ok(work());
    }
    let idle = IDLE.take();
    let threads = idle.as_ref().map_or(1, |workers| workers.threads);
    IDLE.set(idle);
    borrow(py, threads, work)
}

/// The result of brief `work` that borrows its data, and so cannot be stopped.
pub fn borrow<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    let workers = Workers::take(py, threads)?;
    let result = py.detach(|| workers.pool().install(work));
    IDLE.set(Some(workers));
    Ok(result)
}

/// The result of `work` on `threads` threads, or for 0 on one for each core.
///
/// Ctrl-C returns at once, and the work stops soon after. That is why `work` must own its data.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    is_quick: bool,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    if is_quick && rayon::current_thread_index().is_some() {
        return without_panic(work);
    }
    run_with_caller(py, threads, false, |_| work())
}

/// As [`run`], for `work` that may hand Python code back to this thread. Quick work must not.
///
/// An exception in that code is returned at once, and stops the work as Ctrl-C does.
pub fn run_with_caller<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    is_quick: bool,
    work: impl FnOnce(&Caller) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut calls) = mpsc::channel();
    if is_quick && rayon::current_thread_index().is_some() {
        drop(calls);
        return without_panic(|| work(&Caller { calls: sender, interrupt: Interrupt::default() }));
    }
    let workers = Workers::take(py, threads)?;
    let caller = Caller { calls: sender, interrupt: workers.interrupt.clone() };
    let (finish, outcome) = mpsc::channel();
    // The worker drops the `caller` last of all, which closes the channel of calls.
    workers.pool().spawn(move || drop(finish.send(without_panic(|| work(&caller)))));
    loop {
        let calls = &mut calls;
        let answered = match py.detach(move || calls.recv_timeout(BETWEEN_SIGNAL_CHECKS)) {
            Ok(call) => call(py).and_then(|()| py.check_signals()),
            Err(RecvTimeoutError::Timeout) => py.check_signals(),
            Err(RecvTimeoutError::Disconnected) => break,
        };
        if let Err(exception) = answered {
            workers.interrupt.raise();
            return Err(exception);
        }
    }
    IDLE.set(Some(workers));
    outcome.recv().expect("the worker sends its outcome before it drops the caller")
}

/// Python code that a worker wants run.
type Call = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// A worker's way to the thread that called pcalab.
///
/// The user's functions run there, so they see their own thread's state, and Ctrl-C reaches them.
#[derive(Clone)]
pub struct Caller {
    calls: mpsc::Sender<Call>,
    interrupt: Interrupt,
}

impl Caller {
    /// What Ctrl-C raises. Any threads that the work starts for itself must watch it.
    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// The result of `code`, or `None` if the calling thread has left with an exception.
    pub fn call<T: Send + 'static>(
        &self,
        code: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        let call: Call = Box::new(move |py| {
            reply.send(code(py)?).expect("the worker waits for the answer");
            Ok(())
        });
        self.calls.send(call).ok()?;
        answer.recv().ok()
    }
}

/// The result of `work`, or an exception if it panics.
fn without_panic<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        Err(PyRuntimeError::new_err(format!("a bug in pcalab stopped the work: {text}")))
    })
}
