//! The opaque handle, which admits one call at a time and makes the host's callbacks.

use std::cell::{Cell, UnsafeCell};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use tessera_model::Event;
use tessera_vulkan::Gs;

use crate::pointers::null;
use crate::types::TesseraEvent::*;
use crate::types::TesseraResult::{self, TESSERA_ERROR_INTERNAL, TESSERA_OK};
use crate::{Fault, Result, Unit, guard};

const IDLE: u8 = 0;
const IN_CALL: u8 = 1;
const PANICKED: u8 = 2;

/// Its address marks the handles of this copy of the code.
static MAKER: u8 = 0;

#[repr(C)]
pub struct TesseraGs {
    maker: *const u8,
    /// No lock, which would cost more than a small transfer: it always catches a call from inside
    /// a call, and usually one from a second thread.
    phase: AtomicU8,
    /// Callbacks that have not returned.
    calling_back: Cell<u32>,
    unit: UnsafeCell<Unit>,
}

/// Marks the handle as broken unless it is forgotten, which only a panic prevents.
struct Unwinding<'a>(&'a AtomicU8);

impl Drop for Unwinding<'_> {
    fn drop(&mut self) {
        self.0.store(PANICKED, Relaxed);
    }
}

impl TesseraGs {
    /// A handle that owns `renderer`, or without one draws only during [`TesseraGs::lend`].
    pub fn new(renderer: Option<Gs>) -> Self {
        Self {
            maker: &MAKER,
            phase: AtomicU8::new(IDLE),
            calling_back: Cell::new(0),
            unit: UnsafeCell::new(Unit::new(renderer)),
        }
    }

    /// # Safety
    /// `gs` is null or readable, and a handle outlasts `'a`.
    #[inline]
    unsafe fn from_c<'a>(gs: *mut Self) -> Result<&'a Self> {
        if gs.is_null() {
            return Err(null("gs"));
        }
        // SAFETY: the caller's promise; a reference is made only once the mark is seen.
        unsafe {
            let is_ours = ptr::eq(gs.cast::<*const u8>().read_unaligned(), &MAKER);
            is_ours.then(|| &*gs).ok_or_else(|| Fault::argument("gs is not a GS of this library"))
        }
    }

    /// Takes back a boxed handle that C has finished with, and its renderer unless that panicked.
    ///
    /// # Safety
    /// `gs` is null or readable, and a handle came from [`Box::into_raw`].
    pub unsafe fn destroy(gs: *mut Self, last: impl FnOnce(&mut Unit) -> Result) -> Result {
        // SAFETY: the caller's promise.
        let handle = unsafe { Self::from_c(gs) }?;
        let phase = handle.phase.load(Relaxed);
        if phase == IN_CALL || handle.calling_back.get() != 0 {
            return Err(Fault::misuse("a GS cannot be destroyed inside a call to it"));
        }
        // SAFETY: the caller's promise, and no call is using the handle. The write is volatile so
        // that a stale pointer is likely to be refused.
        let handle = unsafe {
            (&raw mut (*gs).maker).write_volatile(ptr::null());
            Box::from_raw(gs)
        };
        if phase == IDLE { last(&mut handle.unit.into_inner()) } else { Ok(()) }
    }

    /// Works on the unit, unless another call is doing so or one has panicked.
    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&mut Unit) -> T) -> Result<T> {
        match self.phase.load(Relaxed) {
            IDLE => self.phase.store(IN_CALL, Relaxed),
            IN_CALL => return Err(Fault::misuse("another call to this GS has not returned")),
            _ => {
                return Err(Fault::new(TESSERA_ERROR_INTERNAL, "an internal error stopped the GS"));
            }
        }
        let unwinding = Unwinding(&self.phase);
        // SAFETY: one thread uses the handle at a time, and the phase keeps it from entering twice.
        let result = work(unsafe { &mut *self.unit.get() });
        std::mem::forget(unwinding);
        self.phase.store(IDLE, Relaxed);
        Ok(result)
    }

    /// Lets calls draw on `renderer` until `work` returns.
    pub fn lend<T>(&self, renderer: &mut Gs, work: impl FnOnce() -> T) -> Result<T> {
        struct Loan<'a>(&'a TesseraGs);
        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                // A handle that refuses this refuses every later call too.
                let _ = self.0.with(Unit::give_back);
            }
        }
        let _loan = Loan(self);
        // SAFETY: `renderer` stays borrowed until the loan has ended.
        self.with(|unit| unsafe { unit.borrow_renderer(NonNull::from(renderer)) })?;
        let result = work();
        self.with(|_| result)
    }

    /// Makes the callbacks that are due. The unit is free during each, for the host to use.
    #[cold]
    fn call_back(&self) {
        self.calling_back.update(|depth| depth + 1);
        while let Ok((callbacks, Some(event))) = self.with(|u| (u.callbacks, u.events.pop_front()))
        {
            let (event, value) = match event {
                Event::Signal(value) => (TESSERA_EVENT_SIGNAL, value),
                Event::Finish(value) => (TESSERA_EVENT_FINISH, value),
                Event::Label(value) => (TESSERA_EVENT_LABEL, value),
            };
            // SAFETY: the host supplied the function and its argument.
            callbacks.event.inspect(|call| unsafe { call(callbacks.user, event, value) });
        }
        if let Ok((callbacks, true)) = self.with(|u| (u.callbacks, u.bus.take_interrupt())) {
            // SAFETY: as above.
            callbacks.interrupt.inspect(|call| unsafe { call(callbacks.user) });
        }
        self.calling_back.update(|depth| depth - 1);
    }
}

/// Runs the body of a C function on a GS, and then its callbacks in the host's floating-point mode.
///
/// # Safety
/// `gs` is null or readable, and only this thread is using it.
#[inline]
pub unsafe fn enter(
    function: &str,
    gs: *mut TesseraGs,
    body: impl FnOnce(&mut Unit) -> Result,
) -> TesseraResult {
    let mut due = None;
    let result = guard(function, || {
        // SAFETY: the caller's promise.
        let gs = unsafe { TesseraGs::from_c(gs) }?;
        gs.with(|unit| body(unit).inspect(|()| due = unit.has_callbacks_due().then_some(gs)))?
    });
    if let (TESSERA_OK, Some(gs)) = (result, due) {
        gs.call_back();
    }
    result
}
