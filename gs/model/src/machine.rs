//! The GS as a host sees it: GIF data and register writes in, work lists and readback out.

mod state;
mod transfer;
mod vertices;

use std::collections::VecDeque;

pub use state::{STATE_BYTES, StateError, check_state};

use crate::clut::{Clut, Load};
use crate::context::Registers;
use crate::crtc::{FieldHints, FieldWatch};
use crate::footprint::PageSet;
use crate::gif::{Path, Sink, Tag};
use crate::memory::{Buffer, Rect, WORDS};
use crate::pipeline::Settings;
use crate::privileged::Privileged;
use crate::reg::{self, Tex0};
use crate::schedule::Scheduler;
use crate::snapshot::{PATHS, Snapshot, Transfer};
use crate::trace::{PassEnd, Trace};
use crate::vertex::{Queue, Vertex};
use crate::work::{Backend, Limits};

/// Events kept for a host that does not collect them; older ones are dropped.
pub const MAX_EVENTS: usize = 4096;

/// A write that the host's interrupt logic must see, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Signal(u64),
    Finish(u64),
    Label(u64),
}

/// The GS, less its display, running on a [`Backend`].
pub struct Machine<B> {
    registers: Registers,
    paths: [Path; PATHS],
    q_latch: u32,
    transfer: Transfer,
    clut_bases: [u32; 2],
    queue: Box<Queue>,
    events: VecDeque<Event>,
    fields: FieldWatch,
    scheduler: Scheduler<B>,
}

impl<B: Backend> Machine<B> {
    /// A GS just switched on. The backend must have the planes that `settings` asks for.
    pub fn new(backend: B, settings: Settings) -> Self {
        let Snapshot { registers, paths, transfer, q_latch, .. } = Snapshot::default();
        let mut machine = Self {
            registers,
            paths,
            q_latch,
            transfer,
            clut_bases: [0; 2],
            queue: Box::new(Queue::new(registers.prim.prim())),
            fields: FieldWatch::default(),
            events: VecDeque::with_capacity(MAX_EVENTS),
            scheduler: Scheduler::new(backend, settings),
        };
        machine.scheduler.backend.host().fill(0);
        machine.scheduler.upload_host_copy();
        machine
    }

    pub fn backend(&self) -> &B {
        &self.scheduler.backend
    }

    pub fn backend_mut(&mut self) -> &mut B {
        &mut self.scheduler.backend
    }

    pub fn settings(&self) -> Settings {
        self.scheduler.settings()
    }

    /// Takes new settings and keeps local memory. When the samples move, `resize` is called on the
    /// idle backend to give it their planes; it returns the settings that it could provide for.
    pub fn configure(&mut self, settings: Settings, resize: impl FnOnce(&mut B) -> Settings) {
        let old = self.settings();
        if settings == old {
            return;
        }
        self.end_epoch();
        if settings.sampling.offsets() == old.sampling.offsets() {
            return self.scheduler.set_settings(settings);
        }
        self.scheduler.download(PageSet::ALL, true);
        let settings = resize(&mut self.scheduler.backend);
        self.scheduler.set_settings(settings);
        self.scheduler.upload_host_copy();
    }

    /// Splits work at tighter bounds than the backend needs. Results do not change.
    pub fn set_limits(&mut self, limits: Limits) {
        self.flush();
        self.scheduler.set_limits(limits);
    }

    /// Takes GIF data on path 0 to 3. A trailing part of a quadword is ignored.
    pub fn transfer(&mut self, path: usize, data: &[u8]) {
        let mut parser = self.paths[path % PATHS];
        parser.feed(data.as_chunks().0, self);
        self.paths[path % PATHS] = parser;
    }

    /// Makes a path expect a tag next.
    pub fn abandon_tag(&mut self, path: usize) {
        self.paths[path % PATHS] = Path::default();
    }

    /// Writes a general-purpose register, as A+D does.
    pub fn write_register(&mut self, address: u8, value: u64) {
        self.write(address & 0x7F, value);
    }

    /// The SIGNAL, FINISH and LABEL writes since the last call, oldest first.
    pub fn take_events(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }

    /// Hands the queue's complete primitives to the scheduler.
    #[inline]
    fn drain(&mut self) {
        if self.queue.has_primitives() {
            self.fields.note_draw(&self.registers);
            self.scheduler.draw(&self.registers, &self.queue);
        }
        self.queue.consume();
    }

    #[inline]
    fn end_epoch(&mut self) {
        if self.queue.has_primitives() {
            self.drain();
        }
        if self.scheduler.has_draw() {
            self.scheduler.end_epoch();
        }
    }

    /// Ends the epoch when nothing but drawing state follows.
    #[inline]
    fn pause(&mut self) {
        if self.queue.has_primitives() {
            self.drain();
        }
        if self.scheduler.has_epoch() {
            self.scheduler.pause();
        }
    }

    fn write_state(&mut self, address: u8, value: u64) {
        let busy = self.queue.has_primitives() || self.scheduler.has_epoch();
        if busy && self.registers.changes_drawing(address, value) {
            self.pause();
        }
        self.registers.write(address, value);
    }

    fn load_clut(&mut self, tex0: Tex0) {
        if let Some(load) = Load::new(tex0, self.registers.texclut, &mut self.clut_bases) {
            self.pause();
            self.scheduler.load_clut(&load);
        }
    }

    fn report(&mut self, event: Event) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Writes any register that is not part of a vertex.
    fn write_other(&mut self, address: u8, value: u64) {
        match address {
            reg::PRIM => {
                self.write_state(reg::PRIM, value);
                self.queue.restart(self.registers.prim.prim());
            }
            reg::TEX0_1 | reg::TEX0_2 | reg::TEX2_1 | reg::TEX2_2 => {
                self.write_state(address, value);
                self.load_clut(self.registers.contexts[usize::from(address & 1)].tex0);
            }
            reg::TEXFLUSH => self.pause(),
            reg::TRXDIR => self.begin_transfer(value & 3),
            reg::HWREG => self.write_image(&value.to_le_bytes()),
            reg::SIGNAL => self.report(Event::Signal(value)),
            reg::FINISH => self.report(Event::Finish(value)),
            reg::LABEL => self.report(Event::Label(value)),
            _ => self.write_state(address, value),
        }
    }

    /// What the frame's drawing says about the field that `registers` show.
    pub fn field_hints(&mut self, registers: &Privileged) -> FieldHints {
        self.drain();
        self.fields.hints(registers)
    }

    /// Gets a rectangle ready for scanout. True: it has every plane. False: only plane 0 counts.
    pub fn prepare_display(&mut self, buffer: Buffer, rect: Rect) -> bool {
        self.end_epoch();
        self.scheduler.prepare_display(buffer, rect)
    }

    /// Gets a rectangle ready for EXTWRITE, and says whether that must write every plane.
    pub fn prepare_external_write(&mut self, buffer: Buffer, rect: Rect) -> bool {
        self.end_epoch();
        self.scheduler.prepare_external_write(buffer, rect)
    }

    /// Records the frame's work in the backend's open submission. The caller adds scanout, and
    /// must submit before it gives the machine anything more.
    pub fn end_frame(&mut self) {
        self.end_epoch();
        self.scheduler.record(PassEnd::Vsync, false);
        let frames = &mut self.scheduler.frames_since_readback;
        *frames = frames.saturating_add(1);
        self.fields.end_frame();
    }

    /// Ends the epoch and submits all work.
    pub fn flush(&mut self) {
        self.end_epoch();
        self.scheduler.flush(PassEnd::Readback);
    }

    /// Local memory after all work so far. Like a transfer, this ends the epoch.
    pub fn memory(&mut self) -> &[u32] {
        self.end_epoch();
        self.scheduler.download(PageSet::ALL, false);
        &self.scheduler.backend.host()[..WORDS]
    }

    /// Replaces local memory from its start, and drops the extra samples.
    pub fn set_memory(&mut self, words: &[u32]) {
        self.end_epoch();
        self.scheduler.download(PageSet::ALL, true);
        let count = words.len().min(WORDS);
        self.scheduler.backend.host()[..count].copy_from_slice(&words[..count]);
        self.scheduler.upload_host_copy();
    }

    /// Submits all work, having made every plane valid throughout local memory.
    pub fn spread_everything(&mut self) {
        self.end_epoch();
        self.scheduler.spread_everything();
    }

    /// The CLUT buffer after all loads so far.
    pub fn clut(&mut self) -> Clut {
        self.drain();
        self.scheduler.suspend_epoch().count();
        self.scheduler.download(PageSet::default(), true);
        self.downloaded_clut()
    }

    fn downloaded_clut(&mut self) -> Clut {
        let words = &self.scheduler.backend.host()[WORDS..];
        let slots = std::array::from_fn(|slot| (words[slot % 256] >> (slot / 256 * 16)) as u16);
        Clut { slots, bases: self.clut_bases }
    }

    /// The vertices that wait towards the next primitive, oldest first.
    pub fn queued_vertices(&mut self) -> impl Iterator<Item = Vertex> + use<B> {
        let (vertices, count) = self.queue.waiting();
        vertices.into_iter().take(count)
    }

    pub fn snapshot(&self) -> Snapshot {
        let Self { registers, paths, transfer, q_latch, .. } = *self;
        Snapshot { registers, paths, transfer, q_latch, padding: 0 }
    }

    /// Assigns registers, parsers and the transfer without side effects, empties the vertex queue
    /// and forgets CBP0 and CBP1. Local memory and the CLUT buffer stay.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.end_epoch();
        self.scheduler.commit_upload();
        Snapshot {
            registers: self.registers,
            paths: self.paths,
            transfer: self.transfer,
            q_latch: self.q_latch,
            ..
        } = *snapshot;
        self.clut_bases = [0; 2];
        self.queue.restart(self.registers.prim.prim());
    }

    /// Resets the registers and parsers. Games expect local memory to survive, unless power is cut.
    pub fn reset(&mut self, clear_memory: bool) {
        self.restore(&Snapshot::default());
        self.events.clear();
        if clear_memory {
            self.flush();
            self.scheduler.backend.host().fill(0);
            self.scheduler.upload_host_copy();
        }
    }

    /// Starts or stops collecting a [`Trace`] of each draw, pass and list.
    pub fn set_tracing(&mut self, on: bool) {
        self.scheduler.trace = on.then(Vec::new);
    }

    /// What has been collected since the last call.
    pub fn take_trace(&mut self) -> Vec<Trace> {
        self.scheduler.trace.as_mut().map(std::mem::take).unwrap_or_default()
    }
}

impl<B: Backend> Sink for Machine<B> {
    #[inline(always)]
    fn write(&mut self, address: u8, value: u64) {
        if vertices::is_vertex_register(address) {
            self.write_vertex_register(address, value);
        } else {
            self.write_other(address, value);
        }
    }

    fn image(&mut self, data: &[u8]) {
        self.write_image(data);
    }

    #[inline(always)]
    fn q_latch(&mut self) -> &mut u32 {
        &mut self.q_latch
    }

    #[inline]
    fn loops(&mut self, tag: Tag, descriptors: u64, data: &[u8]) -> bool {
        self.vertex_loops(tag, descriptors, data)
    }
}
