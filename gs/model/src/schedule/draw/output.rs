//! Vertices and primitives as staging memory holds them.

use crate::vertex::Vertex;
use crate::work::layout::*;

/// The free ends of the primitive and vertex arenas.
pub struct Output<'a> {
    primitives: &'a mut [[u32; 2]],
    primitives_used: usize,
    /// From the draw's first vertex on.
    vertices: &'a mut [[u32; VERTEX_WORDS as usize]],
    pub vertices_used: usize,
}

impl<'a> Output<'a> {
    #[inline]
    pub fn new(staging: &'a mut [u32], primitive: u32, first_vertex: u32) -> Self {
        let (primitives, vertices) =
            staging[..DRAWS_AT as usize].split_at_mut(VERTICES_AT as usize);
        Self {
            primitives: primitives[(PRIMITIVES_AT + 2 * primitive) as usize..].as_chunks_mut().0,
            primitives_used: 0,
            vertices: vertices[(VERTEX_WORDS * first_vertex) as usize..].as_chunks_mut().0,
            vertices_used: 0,
        }
    }

    #[inline(always)]
    pub fn vertices(&mut self, vertices: &[Vertex], fst: bool) {
        let slots = &mut self.vertices[self.vertices_used..][..vertices.len()];
        for (slot, vertex) in slots.iter_mut().zip(vertices) {
            *slot = vertex.words(fst);
        }
        self.vertices_used += vertices.len();
    }

    /// Writes a primitive with vertices of its own.
    #[inline(always)]
    pub fn apart(&mut self, vertices: [&Vertex; 3], fst: bool, tag: u32, parts: u32) {
        let first = self.vertices_used as u16;
        for vertex in vertices {
            self.vertices(std::slice::from_ref(vertex), fst);
        }
        self.primitive([first, first + 1, first + 2], tag, parts);
    }

    #[inline(always)]
    pub fn primitive(&mut self, [a, b, c]: [u16; 3], tag: u32, parts: u32) {
        let mut write = |part: u32| {
            let tag = tag | Primitive::new().with_last_vertex(c.into()).with_part(part).into_bits();
            self.primitives[self.primitives_used] = [u32::from(a) | u32::from(b) << 16, tag];
            self.primitives_used += 1;
        };
        write(0);
        if parts != 1 {
            (1..4).for_each(write);
        }
    }
}
