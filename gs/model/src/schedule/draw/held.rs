//! Draws that are held until their epoch ends, and then examined primitive by primitive.

use super::output::Output;
use super::{Bound, Open};
use crate::epoch::Reads;
use crate::memory::Rect;
use crate::schedule::Scheduler;
use crate::schedule::pass::{Aliasing, Attachments, Batch, whole_tiles};
use crate::schedule::source::{Binding, Request};
use crate::texture::Range;
use crate::trace::PassEnd;
use crate::work::Backend;
use crate::work::layout::{Primitive, TILE_HEIGHT, TILE_WIDTH};

impl<B: Backend> Scheduler<B> {
    /// Writes held primitives as the next draw, and returns its first primitive and vertex.
    fn write_held(&mut self, open: &Open, held: std::ops::Range<usize>) -> (u32, u32) {
        let first = (self.list.primitives, self.list.vertices);
        let tag = Primitive::new().with_draw(self.list.draws);
        let mut out = Output::new(self.backend.staging(), first.0, first.1);
        for (vertices, reads) in &self.drawing.held[held.clone()] {
            let tag = tag.with_own_pixel(*reads == Reads::OwnPixel);
            out.apart(
                [&vertices[0], &vertices[1], &vertices[2]],
                open.state.prim.fst(),
                tag.into_bits(),
                open.parts(),
            );
        }
        self.list.primitives += held.len() as u32 * open.parts();
        self.list.vertices += out.vertices_used as u32;
        first
    }

    pub(super) fn end_held(&mut self, open: &Open, area: Rect) {
        let mut attachments = open.pipeline.attachments;
        let mut range: Option<Range> = None;
        for (_, reads) in &self.drawing.held {
            match (*reads, &open.pipeline.texture) {
                (Reads::Texels(new), _) => {
                    let old = range.unwrap_or(new);
                    let both = |i: usize| [old[i][0].min(new[i][0]), old[i][1].max(new[i][1])];
                    range = Some([both(0), both(1)]);
                }
                (Reads::OwnPixel, Some(texture)) => attachments[0].touched |= texture.lanes,
                _ => {}
            }
        }
        let count = self.drawing.held.len();
        self.drawing.coverage.set(&attachments, area);
        let ordered = self.drawing.coverage.aliasing(&attachments) == Aliasing::Ordered;
        self.with_footprint(|this, blocks| {
            let texture = open.pipeline.texture.as_ref().zip(range);
            if let Some((texture, range)) = texture {
                texture.extent.reach(range, blocks);
            }
            this.reserve_draw(count as u32 * open.parts(), this.snapshot_words(blocks, open.drawn));
            let binding = texture.map_or_else(Binding::default, |(texture, _)| {
                this.bind_source(Request {
                    blocks,
                    lanes: texture.lanes,
                    planes: open.drawn,
                    overwritten: this.drawing.coverage.overwrites(
                        &attachments,
                        blocks,
                        texture.lanes,
                    ),
                    extent: None,
                    end: PassEnd::TextureRead,
                })
            });
            let mut bound = this.bind(open, binding, blocks);
            if ordered {
                (0..count)
                    .for_each(|index| this.place_in_order(open, &mut bound, attachments, index));
            } else {
                let first = this.write_held(open, 0..count);
                this.place_draw(open, &bound, (attachments, area), first);
            }
        });
    }

    /// Places one held primitive of a draw whose pixels share addresses. If its own do, it is cut
    /// into passes that do not, or else into single tiles, in raster order.
    fn place_in_order(
        &mut self,
        open: &Open,
        bound: &mut Bound,
        attachments: Attachments,
        index: usize,
    ) {
        let pixels = open.pipeline.pixels_of(&self.drawing.held[index].0);
        if pixels.is_empty() {
            return;
        }
        let whole = whole_tiles(pixels);
        let mut written = None;
        for part in 0..open.parts() {
            let mut areas = smallvec::SmallVec::<[Rect; 20]>::from_elem(whole, 1);
            while let Some(area) = areas.pop() {
                self.drawing.coverage.set(&attachments, area);
                let ordered = self.drawing.coverage.aliasing(&attachments) == Aliasing::Ordered;
                if let Some([first, second]) = halves(area).filter(|_| ordered) {
                    areas.extend([second, first]);
                    continue;
                }
                if self.reserve_keeping_pool() {
                    (bound.after, written) = (0, None);
                }
                if area == whole && !ordered {
                    let first = self.write_held(open, index..index + 1);
                    return self.place_draw(open, bound, (attachments, area), first);
                }
                self.close_pass(PassEnd::Aliasing);
                let first = part
                    + *written.get_or_insert_with(|| {
                        let first = self.write_held(open, index..index + 1);
                        self.write_draw(bound.record, first.1, 0);
                        first.0
                    });
                let batch = self.batch(open, bound, (attachments, area), first);
                self.place(&Batch { primitives: first..first + 1, ..batch });
                self.close_pass(PassEnd::Aliasing);
            }
        }
    }
}

/// Cuts whole tiles between rows, or else between columns.
fn halves(area: Rect) -> Option<[Rect; 2]> {
    let middle = |from: i32, to: i32, step: u32| {
        let steps = (to - from) as u32 / step;
        (steps > 1).then(|| from + (steps.next_power_of_two() / 2 * step) as i32)
    };
    if let Some(y) = middle(area.y0, area.y1, TILE_HEIGHT) {
        return Some([Rect { y1: y, ..area }, Rect { y0: y, ..area }]);
    }
    middle(area.x0, area.x1, TILE_WIDTH).map(|x| [Rect { x1: x, ..area }, Rect { x0: x, ..area }])
}
