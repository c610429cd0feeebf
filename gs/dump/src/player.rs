//! Plays a dump to a target a frame at a time.

use std::path::{Path, PathBuf};

use tessera_model::privileged::Privileged;
use tessera_model::reg::{self, xdir};

use crate::{Error, Packet, PlayError, Reader, Start, Target, limits};

/// Bytes that a readback takes from the target at once; whole pixels in every format.
const READBACK_PIECE: usize = 3 << 19;

/// Bytes of packets that a looping player keeps, so that it need not decompress them again.
const KEPT_BYTES: usize = 256 << 20;

/// Gives packets their meaning, wherever they are kept.
pub struct Dispatcher {
    version: Option<u32>,
    privileged: Privileged,
    readback: Vec<u8>,
}

impl Dispatcher {
    pub fn new(start: &Start) -> Self {
        let readback = vec![0; READBACK_PIECE];
        Self { version: start.version, privileged: start.privileged, readback }
    }

    /// The privileged registers as the packets have left them.
    pub fn privileged(&self) -> &Privileged {
        &self.privileged
    }

    /// Puts `target` in the state before the first packet; local memory only `with_memory`.
    pub fn load<T: Target>(
        &mut self,
        start: &Start,
        with_memory: bool,
        target: &mut T,
    ) -> Result<(), T::Error> {
        (self.version, self.privileged) = (start.version, start.privileged);
        target.load(&start.snapshot, with_memory.then_some(&start.memory))?;
        // A dump has no CLUT. As in PCSX2, the active TEX0 reloads the palette if its CLD says
        // so; TEX2 does that without MTBA replacing MIPTBP1.
        let registers = &start.snapshot.registers;
        if registers.context().tex0.cld() != 0 {
            let address = reg::TEX2_1 + registers.prim.ctxt() as u8;
            target.write_register(address, registers.context().tex0.into());
        }
        Ok(())
    }

    /// Performs one packet, giving `fifo` whatever it reads back. Returns whether a frame ended.
    #[inline]
    pub fn dispatch<T: Target>(
        &mut self,
        packet: Packet,
        target: &mut T,
        fifo: &mut impl FnMut(&[u8]),
    ) -> Result<bool, PlayError<T::Error>> {
        match packet {
            Packet::Transfer { path, data } => {
                target.transfer(path.into(), data);
                // The legacy PATH1 holds one kick, and only the bytes that the GS consumed.
                if path == 0 {
                    target.abandon_tag(0);
                }
            }
            Packet::ReadFifo { count } => {
                let mut bytes = self.readback_bytes(count, target)?;
                while bytes != 0 {
                    let piece = &mut self.readback[..bytes.min(READBACK_PIECE)];
                    target.read_fifo(piece).map_err(PlayError::Target)?;
                    fifo(piece);
                    bytes -= piece.len();
                }
            }
            Packet::Registers(_) | Packet::Vsync => return Ok(self.skip(packet)),
        }
        Ok(false)
    }

    /// Passes over a packet, following only the privileged registers.
    pub fn skip(&mut self, packet: Packet) -> bool {
        if let Packet::Registers(block) = packet {
            self.privileged = Privileged::from_block(block);
        }
        matches!(packet, Packet::Vsync)
    }

    /// The bytes that a ReadFIFO2 packet of `count` takes from `target` as it is now.
    pub fn readback_bytes(&self, count: u32, target: &impl Target) -> Result<usize, Error> {
        let count = u64::from(count);
        let in_bytes = match self.version {
            Some(..=7) => true,
            // The unit changed while version 8 was current. Quadwords would overrun the transfer.
            Some(8) => {
                let transfer = target.snapshot().transfer;
                let reading = transfer.direction == xdir::LOCAL_TO_HOST;
                let left = transfer.bytes().saturating_sub(transfer.bytes_done);
                count.is_multiple_of(16) && (!reading || count > left.div_ceil(16).into())
            }
            _ => false,
        };
        let bytes = if in_bytes { count } else { count * 16 };
        Error::check_limit("a readback", bytes, limits::READBACK_BYTES)?;
        Ok(bytes as usize)
    }
}

/// Where [`Player::next_frame`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Step {
    /// At a Vsync: scan out [`Player::privileged`].
    Frame,
    /// After the last packet.
    End,
}

/// A position in a dump.
///
/// ```no_run
/// # use tessera_dump::{PlayError, Player, Step, Target};
/// # fn play<T: Target>(gs: &mut T) -> Result<(), PlayError<T::Error>> {
/// let mut player = Player::open("game.gs.zst".as_ref())?;
/// while player.next_frame(gs)? == Step::Frame {
///     println!("frame {}: {:?}", player.frames() - 1, player.privileged());
/// }
/// # Ok(())
/// # }
/// ```
pub struct Player {
    reader: Reader,
    /// The file to open again for a rewind, unless it is a FIFO.
    path: Option<PathBuf>,
    identity: Option<u64>,
    dispatcher: Dispatcher,
    frames: u64,
    /// Whether the target has yet to be put in the initial state.
    must_load: bool,
    warned: bool,
}

impl Player {
    /// Opens a file as [`Reader::open`] does.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let reader = Reader::open(path)?;
        let path = std::path::absolute(path).ok().filter(|path| path.is_file());
        Ok(Self { path, ..Self::new(reader) })
    }

    /// [`Player::open`] for a dump that will loop or seek: both are immediate within its first
    /// 256 MiB, which stay in memory.
    pub fn open_looping(path: &Path) -> Result<Self, Error> {
        let mut player = Self::open(path)?;
        player.identity = Some(player.reader.identity());
        player.reader.keep(KEPT_BYTES);
        Ok(player)
    }

    pub fn new(reader: Reader) -> Self {
        Self {
            dispatcher: Dispatcher::new(reader.start()),
            reader,
            path: None,
            identity: None,
            frames: 0,
            must_load: true,
            warned: false,
        }
    }

    /// A hash that tells this dump from others in any container, if it was opened for looping.
    pub fn identity(&self) -> Option<u64> {
        self.identity
    }

    pub fn start(&self) -> &Start {
        self.reader.start()
    }

    /// The privileged registers, for scanout.
    pub fn privileged(&self) -> &Privileged {
        self.dispatcher.privileged()
    }

    /// Vsync packets passed since the start, which is the position that [`Player::seek`] takes.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Whether the dump has been seen to end inside a packet.
    pub fn is_cut_short(&self) -> bool {
        self.reader.is_cut_short()
    }

    /// Puts `target` in the initial state if the dump is at its start, and has not done so yet.
    pub fn load<T: Target>(&mut self, target: &mut T) -> Result<(), T::Error> {
        if self.must_load {
            self.dispatcher.load(self.reader.start(), true, target)?;
            self.must_load = false;
        }
        Ok(())
    }

    /// Plays up to the next Vsync, first loading the initial state if the dump is at its start.
    pub fn next_frame<T: Target>(&mut self, target: &mut T) -> Result<Step, PlayError<T::Error>> {
        self.next_frame_reading(target, |_| {})
    }

    /// [`Player::next_frame`], giving `fifo` the bytes that ReadFIFO2 packets return.
    pub fn next_frame_reading<T: Target>(
        &mut self,
        target: &mut T,
        mut fifo: impl FnMut(&[u8]),
    ) -> Result<Step, PlayError<T::Error>> {
        self.load(target).map_err(PlayError::Target)?;
        while let Some(packet) = self.reader.next_packet()? {
            if self.dispatcher.dispatch(packet, target, &mut fifo)? {
                self.frames += 1;
                return Ok(Step::Frame);
            }
        }
        if self.reader.is_cut_short() && !std::mem::replace(&mut self.warned, true) {
            log::warn!("the dump is cut short; whole frames in it: {}", self.frames);
        }
        Ok(Step::End)
    }

    /// Plays everything that is left, without scanout, and returns the bytes read back.
    pub fn play_to_end<T: Target>(&mut self, gs: &mut T) -> Result<Vec<u8>, PlayError<T::Error>> {
        let mut fifo = Vec::new();
        while self.next_frame_reading(gs, |bytes| fifo.extend_from_slice(bytes))? == Step::Frame {}
        Ok(fifo)
    }

    /// Returns to the start, so that the next frame begins by loading the initial state.
    pub fn rewind(&mut self) -> Result<(), Error> {
        if !self.reader.try_rewind() {
            self.reader = Reader::open(self.path.as_ref().ok_or(Error::CannotRewind)?)?;
            if self.identity.is_some() {
                self.reader.keep(KEPT_BYTES);
            }
        }
        self.dispatcher.privileged = self.reader.start().privileged;
        (self.frames, self.must_load) = (0, true);
        Ok(())
    }

    /// Moves to just after `frames` Vsync packets without playing any, for a target that the
    /// caller has put in the state that belongs there. After a failure the position is unchanged.
    pub fn seek(&mut self, frames: u64) -> Result<(), Error> {
        let (before, must_load) = (self.frames, self.must_load);
        self.skip_to(frames).inspect_err(|_| {
            // The way back was read once already; should it fail, the next frame reports that.
            let _ = self.skip_to(before);
            self.must_load = must_load;
        })
    }

    fn skip_to(&mut self, frame: u64) -> Result<(), Error> {
        // Packets may follow the last Vsync, so even the same count is a way back.
        if frame <= self.frames {
            self.rewind()?;
        }
        while self.frames < frame {
            let packet = self.reader.next_packet()?;
            let packet = packet.ok_or(Error::NoSuchFrame { frame, frames: self.frames })?;
            self.frames += u64::from(self.dispatcher.skip(packet));
        }
        self.must_load = frame == 0;
        Ok(())
    }
}
