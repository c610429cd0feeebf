//! Builds GIF packets.

use crate::gif::{Tag, descriptor, flg};
use crate::memory::Buffer;
use crate::reg::{self, Bitbltbuf, Trxpos, Trxreg, xdir};

/// The most loops that one tag can count.
pub const MAX_NLOOP: usize = 0x7FFF;

/// GIF data under construction; always a whole number of complete packets.
#[derive(Clone, Debug, Default)]
pub struct Packet {
    bytes: Vec<u8>,
    /// Where the A+D tag starts that the next register write may join.
    open: Option<usize>,
}

impl Packet {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Empties the packet and keeps its memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.open = None;
    }

    /// Appends a tag and the data that its loops take, padded to a quadword.
    pub fn tag(&mut self, tag: Tag, descriptors: u64, data: &[u8]) -> &mut Self {
        self.open = None;
        self.bytes.extend(tag.with_eop(true).into_bits().to_le_bytes());
        self.bytes.extend(descriptors.to_le_bytes());
        self.bytes.extend_from_slice(data);
        self.bytes.resize(self.bytes.len().next_multiple_of(16), 0);
        self
    }

    /// Appends an A+D register write.
    pub fn write(&mut self, address: u8, value: impl Into<u64>) -> &mut Self {
        let loops = |start: usize, end: usize| (end - start) / 16 - 1;
        let end = self.bytes.len();
        let start = self.open.filter(|&start| loops(start, end) < MAX_NLOOP).unwrap_or(end);
        if start == end {
            self.tag(Tag::new().with_nreg(1), descriptor::A_D.into(), &[]);
        }
        self.open = Some(start);
        self.bytes.extend(value.into().to_le_bytes());
        self.bytes.extend(u64::from(address).to_le_bytes());
        let count = Tag::new().with_nloop(loops(start, self.bytes.len()) as u32).with_eop(true);
        self.bytes[start..start + 2].copy_from_slice(&count.into_bits().to_le_bytes()[..2]);
        self
    }

    /// Appends IMAGE data, padded to a quadword.
    pub fn image(&mut self, data: &[u8]) -> &mut Self {
        for part in data.chunks(MAX_NLOOP * 16) {
            let tag = Tag::new().with_flg(flg::IMAGE).with_nloop(part.len().div_ceil(16) as u32);
            self.tag(tag, 0, part);
        }
        self
    }

    /// Appends an upload of `size` pixels to `at` in `buffer`.
    pub fn upload(
        &mut self,
        buffer: Buffer,
        at: [u32; 2],
        size: [u32; 2],
        data: &[u8],
    ) -> &mut Self {
        self.begin_transfer((buffer, at), (buffer, at), size, 0, xdir::HOST_TO_LOCAL).image(data)
    }

    /// Appends the four writes that start a transfer; `order` is TRXPOS.DIR.
    pub fn begin_transfer(
        &mut self,
        (source, from): (Buffer, [u32; 2]),
        (destination, to): (Buffer, [u32; 2]),
        size: [u32; 2],
        order: u32,
        direction: u64,
    ) -> &mut Self {
        let buffers = Bitbltbuf::new()
            .with_sbp(source.bp)
            .with_sbw(source.bw)
            .with_spsm(source.psm)
            .with_dbp(destination.bp)
            .with_dbw(destination.bw)
            .with_dpsm(destination.psm);
        let position =
            Trxpos::new().with_ssax(from[0]).with_ssay(from[1]).with_dsax(to[0]).with_dsay(to[1]);
        self.write(reg::BITBLTBUF, buffers)
            .write(reg::TRXPOS, position.with_dir(order))
            .write(reg::TRXREG, Trxreg::new().with_rrw(size[0]).with_rrh(size[1]))
            .write(reg::TRXDIR, direction)
    }
}
