//! Random uploads, local copies and readback.

use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::{self, xdir};

use super::Feature::*;
use super::Step;
use super::generator::{ANY, Generator};

type Place = (Buffer, [u32; 2]);

impl Generator {
    /// Somewhere that drawing uses, often through another format or base.
    fn transfer_place(&mut self) -> Place {
        let context = self.current();
        let other = Buffer::new(self.block(ANY), self.random.u32(..4), self.pick(&Psm::ALL));
        let texture = context.texture_buffer(0);
        let mut buffer =
            self.pick(&[texture, texture, context.frame_buffer(), context.z_buffer(), other]);
        if self.chance(25) {
            buffer.psm = other.psm;
        }
        let grid = self.pick(&[1, 1, 8, 32]);
        let position = [0; 2].map(|_| match self.uses(Wrapping, 25) {
            true => 2047 - self.random.u32(..40),
            false => self.random.u32(..48) / grid * grid,
        });
        (buffer, position)
    }

    fn transfer_size(&mut self) -> [u32; 2] {
        match self.random.u32(..100) {
            0 => [self.random.u32(..2), self.random.u32(..2)],
            1 if self.has(Wrapping) => self.pick(&[[2100, 2], [2, 2100]]),
            2 if self.has(Large) => [1100, 500],
            _ if self.uses(Large, 25) => self.size.map(|size| self.random.u32(1..=size as u32)),
            1..30 => [0; 2].map(|_| self.pick(&[8, 16, 32, 64])),
            30..50 => [0; 2].map(|_| self.random.u32(1..10)),
            _ => [self.random.u32(1..140), self.random.u32(1..50)],
        }
    }

    fn send_noise(&mut self, bytes: usize) {
        let mut data = vec![0; bytes];
        self.random.fill(&mut data);
        self.image(&data);
    }

    /// An upload, which may be abandoned, overlong, or interrupted by a draw.
    fn upload_to(&mut self, place: Place, size: [u32; 2]) {
        self.packet.begin_transfer(place, place, size, self.random.u32(..4), xdir::HOST_TO_LOCAL);
        let bytes = (size[0] * size[1] * place.0.psm.bits()).div_ceil(8) as usize;
        if !self.uses(Uploads, 30) {
            return self.send_noise(bytes);
        }
        let first = self.random.usize(..=bytes + 40);
        self.send_noise(first);
        if self.chance(50) {
            self.draw();
            self.send_noise(bytes.saturating_sub(first));
        }
    }

    pub fn upload(&mut self) {
        let (place, size) = (self.transfer_place(), self.transfer_size());
        self.upload_to(place, size);
    }

    /// Data for whatever upload may be unfinished, or the end of it.
    pub fn upload_more(&mut self) {
        if self.chance(20) {
            self.write(reg::TRXDIR, xdir::OFF);
        }
        let bytes = self.random.usize(..200);
        self.send_noise(bytes);
    }

    pub fn upload_palette(&mut self) {
        let palettes = self.palettes;
        let buffer = Buffer::new(self.pick(&palettes), 1, self.pick(&[Psm::Ct32, Psm::Ct16]));
        let size = self.pick(&[[16, 16], [8, 2]]);
        self.upload_to((buffer, [0, 0]), size);
    }

    pub fn copy(&mut self) {
        let (from, mut to) = (self.transfer_place(), self.transfer_place());
        if self.chance(40) {
            to = (from.0, from.1.map(|at| (at + 2044 + self.random.u32(..12)).max(2048) % 2048));
        } else if self.chance(60) {
            to.0.psm = from.0.psm;
        }
        let size = self.transfer_size();
        self.packet.begin_transfer(from, to, size, self.random.u32(..4), xdir::LOCAL_TO_LOCAL);
    }

    /// A readback in pieces, which may stop short, run over, or have draws between them.
    pub fn read_back(&mut self) {
        let (place, size) = (self.transfer_place(), self.transfer_size());
        self.packet.begin_transfer(place, place, size, self.random.u32(..4), xdir::LOCAL_TO_HOST);
        let quadwords = (size[0] * size[1] * place.0.psm.bits()).div_ceil(128) as usize;
        let reads = self.random.usize(1..4);
        for _ in 0..reads {
            let bytes = 16 * (quadwords / reads + self.random.usize(..3));
            let cut = if self.chance(30) { self.random.usize(..=bytes) } else { 0 };
            self.step(Step::Read(vec![cut, bytes - cut]));
            if self.chance(25) {
                self.draw();
            }
        }
    }
}
