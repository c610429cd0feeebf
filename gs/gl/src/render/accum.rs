//! The accumulation buffer.
//!
//! The GS has eight bits a channel, too few for a sum of small terms. So the buffer holds the
//! weighted mean of what was added, and the total weight stays on the host. Where all the terms
//! agree the mean is exact.

use glam::Vec4;
use tessera_model::memory::Rect;
use tessera_model::reg::Alpha;

use super::fragment::alpha_byte;
use super::stream::{Gif, Sprites, Target, blend};
use super::window::{self, ACCUM, ALL, COLOR};
use crate::command::AccumOp;
use crate::state::{State, saturate};

/// FIX can multiply by this much.
const LARGEST_FIX: f32 = 255.0 / 128.0;
const SCALE: Alpha = blend::SCALE_DESTINATION.with_c(blend::BY_FIX);

#[derive(Default)]
pub struct Accum {
    /// What a stored 255 stands for. At 0, memory holds nothing that matters.
    weight: f32,
}

/// Draws to the buffer through a formula, with FIX standing for `factor`.
fn through(formula: Alpha, factor: f32) -> Target {
    Target { blend: Some(formula.with_fix(alpha_byte(factor))), ..Target::plain(ACCUM) }
}

impl Accum {
    pub fn clear(&mut self, gif: &mut Gif, state: &State) {
        let (rect, color) = (state.fragment.scissor(state.enabled), saturate(state.clear_accum));
        self.make_room(gif, rect, color.truncate().max_element());
        if self.weight > 0.0 {
            Sprites::solid(Target::plain(ACCUM), window::bytes(color / self.weight))
                .draw(gif, rect);
        }
    }

    pub fn operate(&mut self, gif: &mut Gif, state: &State, op: AccumOp, value: f32) {
        let rect = state.fragment.scissor(state.enabled);
        let frame = |target| Sprites::copy(target, COLOR, [0, 0]);
        match op {
            AccumOp::Accum => self.add(gif, rect, value, frame),
            AccumOp::Add => self.add(gif, rect, value, |target| Sprites::solid(target, [255; 4])),
            AccumOp::Load => {
                self.make_room(gif, rect, value.max(0.0));
                if self.weight > 0.0 {
                    frame(through(blend::SCALE_SOURCE, value / self.weight)).draw(gif, rect);
                }
            }
            AccumOp::Mult => self.multiply(gif, rect, value.max(0.0)),
            AccumOp::Return => self.copy_out(gif, rect, state.fragment.color_mask, value),
        }
    }

    /// Makes the weight enough for values up to `largest`, which are about to replace `rect`.
    fn make_room(&mut self, gif: &mut Gif, rect: Rect, largest: f32) {
        if rect == ALL {
            self.weight = largest;
        } else if largest > self.weight {
            self.reweigh(gif, rect, largest);
        }
    }

    /// Raises the weight, keeping the values outside `rect`.
    fn reweigh(&mut self, gif: &mut Gif, rect: Rect, weight: f32) {
        let Rect { x0, y0, x1, y1 } = rect;
        let around = [
            Rect { y1: y0, ..ALL },
            Rect { y0: y1, ..ALL },
            Rect::new(0, y0, x0, y1),
            Rect::new(x1, y0, ALL.x1, y1),
        ];
        for part in around {
            Sprites::solid(through(SCALE, self.weight / weight), [0; 4]).draw(gif, part);
        }
        self.weight = weight;
    }

    fn add(&mut self, gif: &mut Gif, rect: Rect, value: f32, term: impl Fn(Target) -> Sprites) {
        if value > 0.0 {
            self.reweigh(gif, rect, (self.weight + value).min(f32::MAX));
            term(through(blend::MIX.with_c(blend::BY_FIX), value / self.weight)).draw(gif, rect);
        } else if self.weight > 0.0 {
            // More than the whole weight is taken off in steps; 255 of them leave nothing.
            let share = (-value / self.weight).min(255.0);
            for _ in 0..share.ceil() as u32 {
                term(through(blend::SUBTRACT_SOURCE, share / share.ceil())).draw(gif, rect);
            }
        }
    }

    fn multiply(&mut self, gif: &mut Gif, rect: Rect, factor: f32) {
        if rect != ALL && factor <= 1.0 {
            Sprites::solid(through(SCALE, factor), [0; 4]).draw(gif, rect);
        } else if self.weight > 0.0 {
            self.reweigh(gif, rect, (self.weight * factor).min(f32::MAX));
        }
    }

    fn copy_out(&self, gif: &mut Gif, rect: Rect, mask: u32, value: f32) {
        let target = |formula: Alpha, factor: f32| {
            let blend = Some(formula.with_fix(window::bytes(Vec4::splat(factor / LARGEST_FIX))[0]));
            Target { blend, mask, ..Target::plain(COLOR) }
        };
        let mut gain = (self.weight * value).clamp(0.0, 255.0);
        Sprites::copy(target(blend::SCALE_SOURCE, gain), ACCUM, [0, 0]).draw(gif, rect);
        while gain > LARGEST_FIX {
            gain /= LARGEST_FIX;
            Sprites::solid(target(SCALE, gain), [0; 4]).draw(gif, rect);
        }
    }
}
