//! What a handle holds, and what each of [`gs_functions!`](crate::gs_functions) does to it.
//!
//! The unsafe methods require of their pointers what the declarations describe.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::NonNull;

use tessera_model::bus::{Bus, Effect, Width};
use tessera_model::crtc::Geometry;
use tessera_model::memory;
use tessera_model::options::Options;
use tessera_model::privileged::Privileged;
use tessera_model::reg::xdir;
use tessera_model::snapshot::{PATHS, Snapshot};
use tessera_model::{Event, MAX_EVENTS};
use tessera_vulkan::Gs;

use crate::pointers::{self, Out};
use crate::types::*;
use crate::{Fault, Result};

enum Renderer {
    Own(Box<Gs>),
    Borrowed(NonNull<Gs>),
    Absent,
}

impl Renderer {
    #[inline]
    fn get(&mut self) -> Result<&mut Gs> {
        match self {
            Self::Own(gs) => Ok(gs),
            // SAFETY: the promise made to `borrow_renderer`.
            Self::Borrowed(gs) => Ok(unsafe { gs.as_mut() }),
            Self::Absent => Err(Fault::misuse("a module may call this only during run_frame")),
        }
    }
}

/// How much of the renderer to reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reset {
    Nothing,
    Registers,
    Everything,
}

pub struct Unit {
    renderer: Renderer,
    pub bus: Bus,
    /// What was asked for while there was no renderer.
    pub owed_reset: Reset,
    /// The registers of the last picture, unless the GS has had input since.
    pub shown: Option<Privileged>,
    pub(crate) callbacks: TesseraCallbacks,
    pub(crate) events: VecDeque<Event>,
}

#[inline]
fn checked_path(path: u32) -> Result<usize> {
    let unknown = || Fault::argument(format_args!("there is no path {path}; the paths are 0 to 3"));
    Some(path as usize).filter(|&path| path < PATHS).ok_or_else(unknown)
}

fn checked_access(address: u32, bytes: u32) -> Result<Width> {
    Width::from_bytes(bytes).filter(|_| address.is_multiple_of(bytes)).ok_or_else(|| {
        let rule = "an access takes 1, 2, 4 or 8 bytes at a multiple of its size";
        Fault::argument(format_args!("{rule}, not {bytes} at {address:#x}"))
    })
}

fn checked_range(offset: usize, bytes: usize) -> Result<Range<usize>> {
    let end = offset.checked_add(bytes).filter(|&end| end <= memory::BYTES);
    end.map(|end| offset..end).ok_or_else(|| {
        Fault::argument(format_args!("{bytes} bytes at {offset} do not lie in local memory"))
    })
}

impl Unit {
    pub(crate) fn new(renderer: Option<Gs>) -> Self {
        Self {
            renderer: renderer.map_or(Renderer::Absent, |gs| Renderer::Own(Box::new(gs))),
            bus: Bus::default(),
            owed_reset: Reset::Nothing,
            shown: None,
            callbacks: TesseraCallbacks::default(),
            events: VecDeque::new(),
        }
    }

    /// # Safety
    /// Nothing else uses `renderer` until [`Unit::give_back`].
    pub(crate) unsafe fn borrow_renderer(&mut self, renderer: NonNull<Gs>) {
        self.renderer = Renderer::Borrowed(renderer);
        self.reset_renderer(Reset::Nothing);
    }

    pub(crate) fn give_back(&mut self) {
        self.renderer = Renderer::Absent;
    }

    pub fn renderer(&mut self) -> Result<&mut Gs> {
        self.renderer.get()
    }

    #[inline]
    pub(crate) fn has_callbacks_due(&self) -> bool {
        !self.events.is_empty() || self.bus.has_interrupt()
    }

    /// Gives the renderer input, and passes on the events that it causes.
    #[inline]
    pub fn input(&mut self, give: impl FnOnce(&mut Gs)) -> Result {
        let gs = self.renderer.get()?;
        give(gs);
        self.shown = None;
        for event in gs.take_events() {
            self.bus.report(event);
            self.events.extend(self.callbacks.event.map(|_| event));
        }
        Ok(())
    }

    fn reset_renderer(&mut self, extent: Reset) {
        let extent = extent.max(self.owed_reset);
        let done = extent == Reset::Nothing
            || self.input(|gs| gs.reset(extent == Reset::Everything)).is_ok();
        self.owed_reset = if done { Reset::Nothing } else { extent };
    }

    #[inline]
    pub(crate) unsafe fn transfer(
        &mut self,
        path: u32,
        data: *const c_void,
        bytes: usize,
    ) -> Result {
        // SAFETY: the caller's promise.
        let (path, data) = (checked_path(path)?, unsafe { pointers::bytes("data", data, bytes) }?);
        if !bytes.is_multiple_of(16) {
            return Err(Fault::argument(format_args!("{bytes} bytes are not whole quadwords")));
        }
        // The renderer keeps only so many events, and a quadword can hold one.
        let piece = if self.callbacks.event.is_some() { 16 * MAX_EVENTS } else { usize::MAX };
        data.chunks(piece).try_for_each(|data| self.input(|gs| gs.transfer(path, data)))
    }

    pub(crate) fn abandon_tag(&mut self, path: u32) -> Result {
        let path = checked_path(path)?;
        self.renderer().map(|gs| gs.abandon_tag(path))
    }

    #[inline]
    pub(crate) fn write_register(&mut self, address: u8, value: u64) -> Result {
        self.input(|gs| gs.write_register(address, value))
    }

    pub(crate) unsafe fn write_image(&mut self, data: *const c_void, bytes: usize) -> Result {
        // SAFETY: the caller's promise.
        let data = unsafe { pointers::bytes("data", data, bytes) }?;
        self.input(|gs| gs.write_image(data))
    }

    pub(crate) unsafe fn read_fifo(&mut self, data: *mut c_void, bytes: usize) -> Result {
        // SAFETY: the caller's promise.
        let data = unsafe { pointers::bytes_mut("data", data, bytes) }?;
        Ok(self.renderer()?.read_fifo(data)?)
    }

    pub fn reset(&mut self, power_on: bool) -> Result {
        if power_on {
            self.bus = Bus::default();
        }
        self.reset_renderer(if power_on { Reset::Everything } else { Reset::Registers });
        Ok(())
    }

    pub(crate) unsafe fn set_callbacks(&mut self, callbacks: *const TesseraCallbacks) -> Result {
        // SAFETY: the caller's promise.
        let callbacks = unsafe { pointers::read_optional("callbacks", callbacks) }?;
        self.callbacks = callbacks.unwrap_or_default();
        Ok(())
    }

    pub(crate) fn write_privileged(&mut self, address: u32, bytes: u32, value: u64) -> Result {
        match self.bus.write(address, checked_access(address, bytes)?, value) {
            Effect::None => Ok(()),
            Effect::Reset => self.reset(false),
        }
    }

    pub(crate) unsafe fn read_privileged(
        &self,
        address: u32,
        bytes: u32,
        value: *mut u64,
    ) -> Result {
        let read = self.bus.read(address, checked_access(address, bytes)?);
        // SAFETY: the caller's promise.
        unsafe { Out::new("value", value) }.map(|out| out.set(read))
    }

    pub(crate) fn hblank(&mut self) -> Result {
        self.bus.hblank();
        Ok(())
    }

    pub(crate) fn vblank(&mut self) -> Result {
        self.bus.vblank();
        Ok(())
    }

    pub(crate) unsafe fn is_stalled(&self, stalled: *mut bool) -> Result {
        // SAFETY: the caller's promise.
        unsafe { Out::new("stalled", stalled) }.map(|out| out.set(self.bus.is_stalled()))
    }

    pub(crate) fn set_video_mode(
        &mut self,
        interlace: bool,
        mode: u32,
        frame_mode: bool,
    ) -> Result {
        let unknown = || Fault::argument(format_args!("SetGsCrt has no mode {mode:#x}"));
        self.bus.set_gs_crt(interlace, mode, frame_mode).then_some(()).ok_or_else(unknown)
    }

    pub(crate) unsafe fn get_frame_rate(&self, rate: *mut f64) -> Result {
        let geometry = Geometry::new(&self.bus.registers, &Options::default());
        // SAFETY: the caller's promise.
        unsafe { Out::new("rate", rate) }.map(|out| out.set(geometry.frame_rate))
    }

    pub(crate) unsafe fn get_privileged(&self, registers: *mut TesseraPrivileged) -> Result {
        // SAFETY: the caller's promise.
        unsafe { Out::sized("registers", registers) }.map(|out| out.set(self.bus.registers.into()))
    }

    pub(crate) unsafe fn set_privileged(&mut self, registers: *const TesseraPrivileged) -> Result {
        // SAFETY: the caller's promise.
        self.bus.registers = unsafe { pointers::read("registers", registers) }?.into();
        Ok(())
    }

    pub(crate) unsafe fn set_privileged_block(
        &mut self,
        block: *const c_void,
        bytes: usize,
    ) -> Result {
        // SAFETY: the caller's promise.
        let block = unsafe { pointers::bytes("block", block, bytes) }?;
        let block: &[u8; TESSERA_PRIVILEGED_BLOCK_BYTES] = block.try_into().map_err(|_| {
            Fault::argument(format!(
                "the block has {bytes} bytes, not {TESSERA_PRIVILEGED_BLOCK_BYTES}"
            ))
        })?;
        self.bus.registers = Privileged::from_block(block);
        Ok(())
    }

    pub(crate) fn set_field(&mut self, field: bool) -> Result {
        self.bus.registers = self.bus.registers.with_field(field);
        Ok(())
    }

    pub(crate) unsafe fn get_registers(&mut self, registers: *mut TesseraRegisters) -> Result {
        // SAFETY: the caller's promise.
        let out = unsafe { Out::sized("registers", registers) }?;
        self.renderer().map(|gs| out.set(gs.snapshot().into()))
    }

    pub(crate) unsafe fn set_registers(&mut self, registers: *const TesseraRegisters) -> Result {
        // SAFETY: the caller's promise.
        let snapshot: Snapshot = unsafe { pointers::read("registers", registers) }?.into();
        if snapshot.paths.iter().any(|path| path.index >= path.tag.descriptors().into()) {
            return Err(Fault::argument("a path's index is not below its tag's NREG"));
        }
        if snapshot.transfer.direction > xdir::OFF {
            return Err(Fault::argument("transfer.trxdir is over 3"));
        }
        self.input(|gs| gs.restore(&snapshot))
    }

    pub(crate) unsafe fn read_memory(
        &mut self,
        offset: usize,
        data: *mut c_void,
        bytes: usize,
    ) -> Result {
        let range = checked_range(offset, bytes)?;
        // SAFETY: the caller's promise.
        let data = unsafe { pointers::bytes_mut("data", data, bytes) }?;
        data.copy_from_slice(&bytemuck::cast_slice(self.renderer()?.memory()?)[range]);
        Ok(())
    }

    pub(crate) unsafe fn write_memory(
        &mut self,
        offset: usize,
        data: *const c_void,
        bytes: usize,
    ) -> Result {
        let range = checked_range(offset, bytes)?;
        // SAFETY: the caller's promise.
        let data = unsafe { pointers::bytes("data", data, bytes) }?;
        let mut words = self.renderer()?.memory()?[..range.end.div_ceil(4)].to_vec();
        bytemuck::cast_slice_mut(&mut words)[range].copy_from_slice(data);
        self.input(|gs| gs.set_memory(&words))
    }
}
