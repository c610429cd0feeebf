//! Puts register writes into GIF packets, and packets onto paths.

use tessera_model::gif::{Tag, descriptor, flg};
use tessera_model::reg;

use super::Feature::Gif;
use super::Step;
use super::generator::Generator;

/// The PACKED quadword that writes `value`, with `noise` in the bits that do not count.
fn pack(descriptor: u8, value: u64, q: u32, skip: bool, noise: u128) -> u128 {
    let value = u128::from(value);
    let place = |fields: &[(u32, u32, u128)]| {
        fields.iter().fold(noise, |word, &(at, bits, field)| {
            let mask = ((1 << bits) - 1) << at;
            word & !mask | field << at & mask
        })
    };
    let (x, y, adc) = ((0, 16, value), (32, 16, value >> 16), (111, 1, skip.into()));
    match descriptor {
        reg::RGBAQ => place(&[0, 1, 2, 3].map(|i| (32 * i, 8, value >> (8 * i)))),
        reg::ST => place(&[(0, 64, value), (64, 32, q.into())]),
        reg::UV => place(&[x, y]),
        reg::XYZF2 => place(&[x, y, (68, 24, value >> 32), (100, 8, value >> 56), adc]),
        reg::XYZ2 => place(&[x, y, (64, 32, value >> 32), adc]),
        reg::FOG => place(&[(100, 8, value >> 56)]),
        _ => place(&[(0, 64, value)]),
    }
}

/// The register values of one vertex.
#[derive(Clone, Copy, Default)]
pub struct Corner {
    /// Before XYOFFSET is added, in sixteenths.
    pub position: [i32; 2],
    pub z: u32,
    pub rgba: u32,
    pub stq: [f32; 3],
    pub uv: [i32; 2],
    pub fog: u8,
    pub skip: bool,
}

impl Generator {
    /// Adds a write as A+D, or through a descriptor of its own.
    pub fn encode(&mut self, address: u8, value: u64) {
        let has_descriptor = matches!(address, reg::PRIM | reg::TEX0_1..=reg::CLAMP_2);
        if !has_descriptor || !self.uses(Gif, 50) {
            self.packet.write(address, value);
        } else if address == reg::PRIM && self.chance(50) {
            let tag = Tag::new().with_nloop(1).with_nreg(1).with_pre(true).with_prim(value & 0x7FF);
            self.packet.tag(tag, descriptor::NOP.into(), &[0; 16]);
        } else {
            let tag = Tag::new().with_nloop(1).with_nreg(1).with_flg(self.random.u32(..2));
            self.packet.tag(tag, address.into(), &value.to_le_bytes());
        }
    }

    fn value(&self, descriptor: u8, corner: &Corner) -> u64 {
        let join = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let halves = |[x, y]: [i32; 2]| x as u32 & 0xFFFF | (y as u32) << 16;
        let offset = self.current().xyoffset;
        let offset = [offset.ofx(), offset.ofy()].map(i32::from);
        let xy = halves([0, 1].map(|i| (corner.position[i] + offset[i]).clamp(0, 0xFFFF)));
        let ([s, t, q], fog) = (corner.stq.map(f32::to_bits), u32::from(corner.fog) << 24);
        match descriptor {
            reg::RGBAQ => join(corner.rgba, q),
            reg::ST => join(s, t),
            reg::UV => halves(corner.uv.map(|c| c.clamp(0, 0x3FFF))).into(),
            reg::FOG => join(0, fog),
            reg::XYZF2 => join(xy, corner.z & 0xFF_FFFF | fog),
            _ => join(xy, corner.z),
        }
    }

    /// Sends vertices with the registers that the current PRIM needs.
    pub fn vertices(&mut self, corners: &[Corner]) {
        let prim = self.registers.prim;
        let short_z = corners.iter().all(|corner| corner.z >> 24 == 0);
        let position = if short_z && self.chance(60) { reg::XYZF2 } else { reg::XYZ2 };
        let mut layout = Vec::new();
        layout.extend(prim.tme().then_some(if prim.fst() { reg::UV } else { reg::ST }));
        layout.push(reg::RGBAQ);
        layout.extend((prim.fge() && position == reg::XYZ2).then_some(reg::FOG));
        while layout.len() < 15 && self.uses(Gif, 40) {
            let extra =
                self.pick(&[descriptor::NOP, descriptor::RESERVED, reg::UV, reg::ST, reg::FOG]);
            layout.insert(self.random.usize(..=layout.len()), extra);
        }
        layout.push(position);

        let skips = corners.iter().any(|corner| corner.skip);
        let mode = self.pick(&[Some(flg::PACKED), Some(flg::PACKED), Some(flg::REGLIST), None]);
        let mode = mode.filter(|&mode| mode == flg::PACKED || !skips);
        let mut data = Vec::new();
        for (corner, &descriptor) in corners.iter().flat_map(|c| layout.iter().map(move |d| (c, d)))
        {
            let (value, q) = (self.value(descriptor, corner), corner.stq[2].to_bits());
            match mode {
                Some(flg::PACKED) => {
                    let noise = if self.has(Gif) { self.random.u128(..) } else { 0 };
                    data.extend(pack(descriptor, value, q, corner.skip, noise).to_le_bytes());
                }
                Some(_) => data.extend(value.to_le_bytes()),
                None if descriptor == position && corner.skip => self.write(position + 8, value),
                None => self.write(descriptor, value),
            }
        }
        if let Some(mode) = mode {
            let descriptors = layout.iter().rev().fold(0, |all, &next| all << 4 | u64::from(next));
            let tag = Tag::new().with_flg(mode).with_nloop(corners.len() as u32);
            self.packet.tag(tag.with_nreg(layout.len() as u32 % 16), descriptors, &data);
        }
    }

    /// Adds upload data in any of the ways that carry it.
    pub fn image(&mut self, mut data: &[u8]) {
        while !data.is_empty() {
            let quadwords = if self.chance(60) { 0x7FFF } else { self.random.usize(1..40) };
            let part;
            if self.chance(10) {
                (part, data) = data.split_at(data.len().min(8));
                let value = part.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
                self.write(reg::HWREG, value);
            } else {
                (part, data) = data.split_at(data.len().min(16 * quadwords));
                let tag = Tag::new().with_flg(flg::IMAGE + self.random.u32(..2));
                self.packet.tag(tag.with_nloop(part.len().div_ceil(16) as u32), 0, part);
            }
        }
    }

    /// Sends the rest of an interrupted packet.
    pub fn resume(&mut self) {
        self.steps.extend(self.interrupted.take().map(|(path, data)| Step::Gif { path, data }));
    }

    /// Sends the packet so far, in pieces, the last of which may have to wait for the next packet.
    pub fn send(&mut self) {
        let packet = std::mem::take(&mut self.packet);
        let busy = self.interrupted.as_ref().map(|(path, _)| *path);
        let path = busy.map_or(self.random.usize(1..=3), |path| path % 3 + 1);
        let (mut rest, longest) = (packet.bytes(), self.pick(&[3, 20, 200]));
        while !rest.is_empty() {
            if busy.is_none() && rest.len() < packet.bytes().len() && self.uses(Gif, 3) {
                self.interrupted = Some((path, rest.to_vec()));
                return;
            }
            let cuts = self.has(Gif) || self.chance(20);
            let bytes = if cuts { 16 * self.random.usize(1..=longest) } else { rest.len() };
            let data;
            (data, rest) = rest.split_at(bytes.min(rest.len()));
            self.steps.push(Step::Gif { path, data: data.to_vec() });
        }
        self.resume();
    }
}
