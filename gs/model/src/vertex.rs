//! Vertices, and the queue that assembles them into primitives.

use bytemuck::{Pod, Zeroable};

use crate::context::Registers;
use crate::reg::Topology;

/// What a vertex kick latches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// X in the low half and Y in the high half, before XYOFFSET.
    pub xy: u32,
    pub z: u32,
    pub rgba: u32,
    /// The bits of three floats.
    pub s: u32,
    pub t: u32,
    pub q: u32,
    /// U in the low half and V in the high half.
    pub uv: u32,
    pub fog: u32,
}

impl Vertex {
    /// The vertex at `xy` and `z` with the attributes now in the registers.
    #[inline(always)]
    pub fn new(registers: &Registers, xy: u32, z: u32) -> Self {
        Self {
            xy,
            z,
            rgba: registers.rgbaq.into_bits() as u32,
            s: registers.st.s(),
            t: registers.st.t(),
            q: registers.rgbaq.q(),
            uv: registers.uv.into_bits() as u32 & 0x3FFF_3FFF,
            fog: registers.fog.f().into(),
        }
    }

    /// X and Y in sixteenths, before XYOFFSET.
    #[inline(always)]
    pub fn position(&self) -> [i32; 2] {
        [(self.xy & 0xFFFF) as i32, (self.xy >> 16) as i32]
    }

    /// U and V in sixteenths.
    #[inline(always)]
    pub fn texel(&self) -> [i32; 2] {
        [(self.uv & 0xFFFF) as i32, (self.uv >> 16) as i32]
    }

    /// The words that set-up reads. Q's low byte is never used, so it carries the fog.
    #[inline(always)]
    pub(crate) fn words(&self, fst: bool) -> [u32; 6] {
        let first = if fst { self.uv } else { self.s };
        [self.xy, self.z, self.rgba, first, self.t, self.q & !0xFF | self.fog]
    }
}

/// Vertices that the queue gathers before its primitives must be taken.
pub(crate) const BATCH: usize = 256;

/// The vertex queue. Kicks only store vertices; primitives are assembled and taken in bulk.
pub(crate) struct Queue {
    pub vertices: [Vertex; BATCH],
    /// Whether each vertex was a drawing kick.
    draws: [bool; BATCH],
    /// Vertices stored, and of those the ones assembled.
    pub stored: usize,
    assembled: usize,
    /// Each primitive's three vertices; one with fewer repeats its last.
    primitives: [[u8; 4]; BATCH],
    completed: usize,
    /// Assembled vertices that wait towards the next primitive.
    waiting: usize,
    /// The first vertex since PRIM was written, which a fan keeps.
    first: usize,
    topology: Topology,
}

impl Queue {
    pub fn new(topology: Topology) -> Self {
        Self {
            vertices: [Vertex::default(); BATCH],
            draws: [false; BATCH],
            stored: 0,
            assembled: 0,
            primitives: [[0; 4]; BATCH],
            completed: 0,
            waiting: 0,
            first: 0,
            topology,
        }
    }

    /// What a write to PRIM does.
    #[inline]
    pub fn restart(&mut self, topology: Topology) {
        self.assemble();
        (self.waiting, self.first, self.topology) = (0, self.stored, topology);
    }

    /// Stores vertex number `*stored`, which must be below [`BATCH`]. The count is the caller's,
    /// so that a tight loop can keep it in a register.
    #[inline(always)]
    pub fn push(&mut self, stored: &mut usize, vertex: Vertex, draws: bool) {
        (self.vertices[*stored % BATCH], self.draws[*stored % BATCH]) = (vertex, draws);
        *stored += 1;
    }

    #[inline]
    fn assemble(&mut self) {
        if self.assembled != self.stored {
            self.assemble_stored();
        }
    }

    fn assemble_stored(&mut self) {
        use Topology::*;
        let needed = self.topology.vertices();
        let slides = matches!(self.topology, LineStrip | TriangleStrip | TriangleFan);
        let step = if slides { 1 } else { needed };
        // The three indices as bytes of a word, which move on together; a fan's first stays.
        let start = self.assembled - self.waiting;
        let (mut last, fan) = (start + needed - 1, self.topology == TriangleFan);
        let first = if fan { self.first } else { start };
        let mut indices = (first | (last - usize::from(needed == 3)) << 8 | last << 16) as u32;
        let stride = step as u32 * if fan { 0x01_0100 } else { 0x01_0101 };
        let mut completed = self.completed;
        while last < self.stored {
            self.primitives[completed % BATCH] = indices.to_le_bytes();
            completed += usize::from(self.draws[last % BATCH]);
            (last, indices) = (last + step, indices + stride);
        }
        if self.topology != Reserved {
            self.completed = completed;
        }
        (self.assembled, self.waiting) = (self.stored, self.stored + needed - 1 - last);
    }

    #[inline(always)]
    pub fn has_primitives(&mut self) -> bool {
        self.assemble();
        self.completed != 0
    }

    /// The primitives that [`Self::has_primitives`] found since [`Self::consume`].
    #[inline]
    pub fn primitives(&self) -> &[[u8; 4]] {
        &self.primitives[..self.completed]
    }

    /// The vertices that wait towards the next primitive, and how many they are.
    pub fn waiting(&mut self) -> ([Vertex; 2], usize) {
        self.assemble();
        let mut kept = [Vertex::default(); 2];
        for (i, vertex) in kept.iter_mut().enumerate().take(self.waiting) {
            let pivot = i == 0 && self.topology == Topology::TriangleFan;
            *vertex =
                self.vertices[if pivot { self.first } else { self.stored - self.waiting + i }];
        }
        (kept, self.waiting)
    }

    /// Forgets the completed primitives.
    pub fn consume(&mut self) {
        let (kept, waiting) = self.waiting();
        self.vertices[..2].copy_from_slice(&kept);
        (self.stored, self.assembled, self.completed, self.first) = (waiting, waiting, 0, 0);
    }
}
