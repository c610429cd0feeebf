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

/// The vertex queue. It keeps the primitives that it completes, to hand them over in bulk.
pub(crate) struct Queue {
    pub vertices: [Vertex; BATCH],
    /// Each primitive's three vertices; one with fewer repeats its last.
    primitives: [[u8; 4]; BATCH],
    pub cursor: Cursor,
}

/// The queue's counters, apart so that a tight loop can hold them in registers.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    vertices: usize,
    primitives: usize,
    /// Vertices waiting towards the next primitive.
    waiting: usize,
    /// The first vertex since PRIM was written, which a fan keeps.
    first: usize,
    needed: usize,
    /// What `waiting` becomes when a primitive completes.
    kept: usize,
    topology: Topology,
}

impl Cursor {
    /// Vertices that can still be pushed.
    #[inline(always)]
    pub fn room(&self) -> usize {
        BATCH - self.vertices
    }
}

impl Queue {
    pub fn new(topology: Topology) -> Self {
        let cursor = Cursor {
            vertices: 0,
            primitives: 0,
            waiting: 0,
            first: 0,
            needed: 1,
            kept: 0,
            topology,
        };
        let mut queue =
            Self { vertices: [Vertex::default(); BATCH], primitives: [[0; 4]; BATCH], cursor };
        queue.restart(topology);
        queue
    }

    /// What a write to PRIM does.
    #[inline]
    pub fn restart(&mut self, topology: Topology) {
        use Topology::*;
        let needed = topology.vertices();
        let slides = matches!(topology, LineStrip | TriangleStrip | TriangleFan);
        let kept = if slides { needed - 1 } else { 0 };
        let first = self.cursor.vertices;
        self.cursor = Cursor { waiting: 0, first, needed, kept, topology, ..self.cursor };
    }

    /// Adds a vertex at `cursor`, which must have room.
    #[inline(always)]
    pub fn push(&mut self, cursor: &mut Cursor, vertex: Vertex, draws: bool) {
        let last = cursor.vertices;
        self.vertices[last % BATCH] = vertex;
        cursor.vertices += 1;
        cursor.waiting += 1;
        let complete = cursor.waiting == cursor.needed;
        let fan = cursor.topology == Topology::TriangleFan;
        let first = if fan { cursor.first } else { cursor.vertices.wrapping_sub(cursor.needed) };
        let second = last.wrapping_sub(usize::from(cursor.needed == 3));
        self.primitives[cursor.primitives % BATCH] = [first as u8, second as u8, last as u8, 0];
        cursor.primitives += usize::from(complete & draws);
        cursor.waiting = if complete { cursor.kept } else { cursor.waiting };
    }

    #[inline(always)]
    pub fn has_primitives(&self) -> bool {
        self.cursor.primitives != 0
    }

    /// The primitives completed since [`Self::consume`].
    #[inline]
    pub fn primitives(&self) -> &[[u8; 4]] {
        let draws = self.cursor.topology != Topology::Reserved;
        &self.primitives[..if draws { self.cursor.primitives } else { 0 }]
    }

    /// The vertices that wait towards the next primitive, and how many they are.
    pub fn waiting(&self) -> ([Vertex; 2], usize) {
        let Cursor { vertices, waiting, first, topology, .. } = self.cursor;
        let mut kept = [Vertex::default(); 2];
        kept[..waiting].copy_from_slice(&self.vertices[vertices - waiting..vertices]);
        if waiting != 0 && topology == Topology::TriangleFan {
            kept[0] = self.vertices[first];
        }
        (kept, waiting)
    }

    /// Forgets the completed primitives.
    pub fn consume(&mut self) {
        let (kept, waiting) = self.waiting();
        self.vertices[..2].copy_from_slice(&kept);
        self.cursor = Cursor { vertices: waiting, primitives: 0, first: 0, ..self.cursor };
    }
}
