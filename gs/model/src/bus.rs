//! The privileged registers as the EE reads and writes them, and the interrupt that they raise.
//!
//! A host that has CSR and IMR of its own does not need this.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use crate::crtc;
use crate::privileged::{BLOCK_BYTES, Csr, Privileged, Scan, VideoMode};
use crate::{Event, StateError};

const CSR: usize = 0x1000;
const IMR: usize = 0x1010;
const SIGLBLID: usize = 0x1080;

/// CSR's five interrupt flags. Their masks in IMR lie eight bits higher.
const FLAGS: u64 = 0x1F;
/// The bits of IMR that are always set.
const IMR_FIXED: u64 = 0x6000;
/// FIFO reads as empty, because the GS takes data as fast as it comes.
const CSR_AT_RESET: Csr = Csr::new().with_fifo(1).with_rev(0x1B).with_id(0x55);

/// The size of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte = 1,
    Halfword = 2,
    Word = 4,
    Doubleword = 8,
}

impl Width {
    pub fn from_bytes(bytes: u32) -> Option<Self> {
        use Width::*;
        [Byte, Halfword, Word, Doubleword].into_iter().find(|&width| width as u32 == bytes)
    }

    /// The offset of the register at `address`, and the shift and mask of the access within it.
    fn locate(self, address: u32) -> (usize, u32, u64) {
        let shift = (address & 7 & !(self as u32 - 1)) * 8;
        let mask = u64::MAX >> (64 - 8 * self as u32) << shift;
        ((address as usize % BLOCK_BYTES) & !7, shift, mask)
    }
}

/// What a write asks of the renderer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Effect {
    None,
    /// CSR.RESET was written: reset the renderer and keep local memory.
    Reset,
}

/// Addresses 0x12000000 to 0x12001FFF. Only an address's low 13 bits count.
///
/// ```
/// use tessera_model::bus::{Bus, Effect, Width};
/// use tessera_model::Event;
///
/// let mut bus = Bus::default();
/// assert_eq!(bus.write(0x1200_1010, Width::Doubleword, 0x1D00), Effect::None); // unmask FINISH
/// bus.report(Event::Finish(0)); // each of `gs.take_events()`
/// assert!(bus.take_interrupt());
/// assert_eq!(bus.read(0x1200_1000, Width::Word), 0x551B_4002);
/// // `gs.vsync(&bus.registers)`, and then:
/// bus.vblank();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bus {
    /// What scanout takes. Assigning one has no side effect.
    pub registers: Privileged,
    /// A SIGNAL that came while CSR.SIGNAL was set.
    held_signal: Option<u64>,
    interrupt: bool,
}

impl Default for Bus {
    /// The state at power-on: the display off and every interrupt masked.
    fn default() -> Self {
        let imr = FLAGS << 8 | IMR_FIXED;
        let registers = Privileged { csr: CSR_AT_RESET, imr, ..Privileged::default() };
        Self { registers, held_signal: None, interrupt: false }
    }
}

/// `old` with the bits that a SIGNAL or LABEL value's high half selects taken from its low half.
fn with_id(old: u64, value: u64, shift: u32) -> u64 {
    let mask = value >> 32 << shift;
    old & !mask | value << shift & mask
}

impl Bus {
    /// Only CSR and SIGLBLID can be read; every other register reads as CSR.
    pub fn read(&self, address: u32, width: Width) -> u64 {
        let (offset, shift, mask) = width.locate(address);
        let Privileged { siglblid, csr, .. } = self.registers;
        (if offset == SIGLBLID { siglblid } else { csr.into() } & mask) >> shift
    }

    /// A write to an address with no register does nothing.
    pub fn write(&mut self, address: u32, width: Width, value: u64) -> Effect {
        let (offset, shift, mask) = width.locate(address);
        let value = value << shift & mask;
        if offset == CSR {
            return self.write_csr(value.into());
        }
        let before = self.unmasked_flags();
        if let Some(index) = Privileged::OFFSETS.iter().position(|&at| at == offset) {
            let register = &mut bytemuck::cast_mut::<_, [u64; 19]>(&mut self.registers)[index];
            *register = *register & !mask | value;
        }
        if offset == IMR {
            self.registers.imr = self.registers.imr & FLAGS << 8 | IMR_FIXED;
            self.interrupt |= self.unmasked_flags() & !before != 0;
        }
        Effect::None
    }

    fn write_csr(&mut self, value: Csr) -> Effect {
        if value.reset() {
            // The video clock runs on.
            let Privileged { smode1, smode2, srfsh, synch1, synch2, syncv, .. } = self.registers;
            *self = Self::default();
            self.registers =
                Privileged { smode1, smode2, srfsh, synch1, synch2, syncv, ..self.registers };
            return Effect::Reset;
        }
        self.registers.csr = (self.registers.csr.into_bits() & !(value.into_bits() & FLAGS)).into();
        if let Some(held) = self.held_signal.take_if(|_| value.signal()) {
            self.report(Event::Signal(held));
        }
        Effect::None
    }

    fn unmasked_flags(&self) -> u64 {
        self.registers.csr.into_bits() & !(self.registers.imr >> 8) & FLAGS
    }

    fn raise(&mut self, flag: Csr) {
        let before = self.unmasked_flags();
        self.registers.csr = (self.registers.csr.into_bits() | flag.into_bits()).into();
        self.interrupt |= self.unmasked_flags() != before;
    }

    /// Takes one of the renderer's events.
    pub fn report(&mut self, event: Event) {
        let ids = &mut self.registers.siglblid;
        match event {
            Event::Signal(value) if self.registers.csr.signal() => {
                // A host that sends on through a stall loses interrupts, but no bit of SIGID.
                let held = self.held_signal.unwrap_or(0);
                self.held_signal = Some(with_id(held, value, 0) | value >> 32 << 32);
            }
            Event::Signal(value) => {
                *ids = with_id(*ids, value, 0);
                self.raise(Csr::new().with_signal(true));
            }
            Event::Label(value) => *ids = with_id(*ids, value, 32),
            Event::Finish(_) => self.raise(Csr::new().with_finish(true)),
        }
    }

    /// A horizontal blank begins.
    pub fn hblank(&mut self) {
        self.raise(Csr::new().with_hsint(true));
    }

    /// A vertical blank begins, after the field before it has been scanned out. FIELD alternates
    /// where there are fields, and is 1 elsewhere.
    pub fn vblank(&mut self) {
        let progressive = crtc::scan(&self.registers) == Scan::Progressive;
        self.registers = self.registers.with_field(progressive || !self.registers.csr.field());
        self.raise(Csr::new().with_vsint(true));
    }

    /// Whether an unmasked flag has been raised, or a raised one unmasked, since the last call.
    pub fn take_interrupt(&mut self) -> bool {
        std::mem::take(&mut self.interrupt)
    }

    /// What [`Bus::take_interrupt`] would return.
    #[inline]
    pub fn has_interrupt(&self) -> bool {
        self.interrupt
    }

    /// Whether a second SIGNAL is waiting for CSR.SIGNAL to be cleared. The console's GS takes no
    /// GIF data meanwhile.
    pub fn is_stalled(&self) -> bool {
        self.held_signal.is_some()
    }

    /// Does what the BIOS call SetGsCrt does with these arguments. False: the mode is unknown.
    #[must_use]
    pub fn set_gs_crt(&mut self, interlace: bool, mode: u32, frame_mode: bool) -> bool {
        let scan = match (interlace, frame_mode) {
            (false, _) => Scan::Progressive,
            (true, false) => Scan::Field,
            (true, true) => Scan::Frame,
        };
        let mode = VideoMode::from_set_gs_crt(mode);
        mode.map(|mode| self.registers.set_video_mode(mode, scan)).is_some()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Saved {
    magic: [u8; 8],
    version: u32,
    /// Bit 0: a SIGNAL is held. Bit 1: an interrupt has not been taken.
    flags: u32,
    held_signal: u64,
    registers: Privileged,
    /// XXH3 of all that precedes it.
    checksum: u64,
}

impl Saved {
    const MAGIC: [u8; 8] = *b"TesseraB";
    const VERSION: u32 = 1;

    fn checksum(&self) -> u64 {
        xxh3_64(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, checksum)])
    }
}

impl Bus {
    pub const STATE_BYTES: usize = size_of::<Saved>();

    pub fn save_state(&self) -> [u8; Self::STATE_BYTES] {
        let saved = Saved {
            magic: Saved::MAGIC,
            version: Saved::VERSION,
            flags: u32::from(self.held_signal.is_some()) | u32::from(self.interrupt) << 1,
            held_signal: self.held_signal.unwrap_or(0),
            registers: self.registers,
            checksum: 0,
        };
        bytemuck::cast(Saved { checksum: saved.checksum(), ..saved })
    }

    pub fn from_state(state: &[u8; Self::STATE_BYTES]) -> Result<Self, StateError> {
        let saved: Saved = bytemuck::cast(*state);
        match saved {
            Saved { magic, .. } if magic != Saved::MAGIC => Err(StateError::Foreign),
            Saved { version, .. } if version != Saved::VERSION => Err(StateError::Version(version)),
            Saved { checksum, .. } if checksum != saved.checksum() => Err(StateError::Damaged),
            Saved { registers, flags, held_signal, .. } => Ok(Self {
                registers,
                held_signal: (flags & 1 != 0).then_some(held_signal),
                interrupt: flags & 2 != 0,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Width::*;
    use super::*;

    fn write(bus: &mut Bus, offset: usize, value: u64) {
        assert_eq!(bus.write(0x1200_0000 + offset as u32, Doubleword, value), Effect::None);
    }

    #[test]
    fn parts_of_a_register_are_written_alone_and_only_two_registers_read_back() {
        let mut bus = Bus::default();
        for (address, width, value) in
            [(0x80, Word, 0x1_1111_1111), (0x84, Word, 0x2222), (0x81, Byte, 0x33), (0x88, Word, 4)]
        {
            assert_eq!(bus.write(0xB200_0000 + address, width, value), Effect::None);
        }
        assert_eq!(bus.registers.display1.into_bits(), 0x2222_1111_3311);
        assert_eq!([bus.read(0x80, Doubleword), bus.read(0x1002, Halfword)], [0x551B_4000, 0x551B]);
        write(&mut bus, SIGLBLID, 0x5_0000_0006);
        assert_eq!(bus.read(0x1084, Word), 5);
    }

    #[test]
    fn a_flag_interrupts_once_when_it_is_both_raised_and_unmasked() {
        let mut bus = Bus::default();
        bus.report(Event::Finish(0));
        bus.hblank();
        assert!(!bus.take_interrupt());
        write(&mut bus, IMR, 0xFFFF_FDFF);
        assert_eq!((bus.registers.imr, bus.take_interrupt()), (0x7D00, true));
        bus.report(Event::Finish(0));
        assert!(!bus.take_interrupt());
        write(&mut bus, CSR, 0xFFFF_E002);
        assert_eq!(bus.read(CSR as u32, Word), 0x551B_4004);
        bus.report(Event::Finish(0));
        assert!(bus.take_interrupt());
    }

    #[test]
    fn a_second_signal_waits_for_the_first_to_be_cleared_even_across_a_state() {
        let mut bus = Bus::default();
        write(&mut bus, IMR, 0x1E00);
        bus.report(Event::Label(0x0F_0000_00FF));
        bus.report(Event::Signal(0xFF_0000_1234));
        assert!(bus.take_interrupt() && !bus.is_stalled());
        bus.report(Event::Signal(0xF0_0000_0050));
        bus.report(Event::Signal(0xF00_0000_0600));
        assert!(!bus.take_interrupt() && bus.is_stalled());
        assert_eq!(bus.registers.siglblid, 0x0F_0000_0034);

        let mut state = bus.save_state();
        let mut bus = Bus::from_state(&state).unwrap();
        write(&mut bus, CSR, 1);
        assert!(bus.take_interrupt() && !bus.is_stalled() && bus.registers.csr.signal());
        assert_eq!(bus.registers.siglblid, 0x0F_0000_0654);
        state[40] ^= 1;
        assert_eq!(Bus::from_state(&state), Err(StateError::Damaged));
    }

    #[test]
    fn fields_alternate_only_when_interlaced_and_a_reset_keeps_the_mode() {
        let mut bus = Bus::default();
        let fields = |bus: &mut Bus| {
            [(); 3].map(|()| {
                bus.vblank();
                bus.registers.csr.field()
            })
        };
        assert!(bus.set_gs_crt(true, 3, false) && !bus.set_gs_crt(true, 0xFF, false));
        assert_eq!(fields(&mut bus), [true, false, true]);
        write(&mut bus, 0, 1);
        assert_eq!(bus.write(0x1001, Byte, 2), Effect::Reset);
        assert_eq!(
            (bus.registers.video_mode(), bus.registers.pmode.en1()),
            (VideoMode::Pal, false)
        );
        assert_eq!(bus.registers.csr, CSR_AT_RESET);
        assert!(bus.set_gs_crt(false, 0x50, false));
        assert_eq!(fields(&mut bus), [true; 3]);
    }
}
