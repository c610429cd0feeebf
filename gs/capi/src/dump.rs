//! GS dumps: recording one, and reading one for the host to play.

#![allow(non_camel_case_types, reason = "the variants are C's constants")]

use std::ffi::{c_char, c_void};
use std::ptr;

use tessera_dump::{Dispatcher, Packet, Reader};
use tessera_ffi::pointers::{self, Extensible, Out, null};
use tessera_ffi::types::TesseraResult::{self, TESSERA_ERROR_FILE};
use tessera_ffi::{Fault, Result, TesseraGs, Unit, enter, guard};

/// Records from now on as a PCSX2 GS dump, whose name should end in ".gs.zst". It ends after
/// `frames` vsyncs, or with 0 when it is stopped. The file appears only once it is complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_start_recording(
    gs: *mut TesseraGs,
    path: *const c_char,
    frames: u64,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_start_recording", gs, |unit| {
            let path = checked_path(path)?;
            if unit.renderer()?.is_recording() {
                return Err(Fault::misuse("the GS is already recording"));
            }
            stop_recording(unit)?;
            Ok(unit.renderer()?.start_recording(&path, Some(frames).filter(|&count| count != 0))?)
        })
    }
}

unsafe fn checked_path(path: *const c_char) -> Result<std::path::PathBuf> {
    // SAFETY: the caller's promise.
    unsafe { pointers::path(path) }.ok_or_else(|| Fault::argument("path is NULL or empty"))
}

pub(crate) fn stop_recording(unit: &mut Unit) -> Result {
    let gs = unit.renderer()?;
    gs.stop_recording();
    gs.take_recording_result().transpose()?;
    Ok(())
}

/// Whether a recording is in progress.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_is_recording(
    gs: *mut TesseraGs,
    recording: *mut bool,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_is_recording", gs, |unit| {
            Out::new("recording", recording)?.set(unit.renderer()?.is_recording());
            Ok(())
        })
    }
}

/// Completes any recording, and says whether the last one was written, however it ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_stop_recording(gs: *mut TesseraGs) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe { enter("tessera_stop_recording", gs, stop_recording) }
}

/// A GS dump being read. It stands in for the console while a host's video code is brought up.
pub struct TesseraDump {
    reader: Reader,
    dispatcher: Dispatcher,
}

/// The call that a packet stands for.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum TesseraPacketKind {
    /// The dump has ended.
    TESSERA_PACKET_END = 0,
    /// tessera_transfer. Path 0 is the legacy PATH1: follow it with tessera_abandon_tag.
    TESSERA_PACKET_TRANSFER = 1,
    /// tessera_read_fifo of `bytes`.
    TESSERA_PACKET_READ_FIFO = 2,
    /// tessera_set_privileged_block.
    TESSERA_PACKET_PRIVILEGED = 3,
    /// tessera_vsync.
    TESSERA_PACKET_VSYNC = 4,
}

/// One packet of a dump. `data` lasts until the next one is read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TesseraPacket {
    pub size: u32,
    pub kind: TesseraPacketKind,
    pub path: u32,
    pub data: *const c_void,
    pub bytes: usize,
}

// SAFETY: it starts with its size, and is only ever written.
unsafe impl Extensible for TesseraPacket {}

/// Opens a .gs, .gs.xz or .gs.zst file. After a failure, `*dump` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_dump_open(
    path: *const c_char,
    dump: *mut *mut TesseraDump,
) -> TesseraResult {
    guard("tessera_dump_open", || {
        // SAFETY: the caller's promise.
        let out = unsafe { Out::new("dump", dump) }?;
        out.set(ptr::null_mut());
        // SAFETY: as above.
        let path = unsafe { checked_path(path) }?;
        let reader = Reader::open(&path)
            .map_err(|error| Fault::new(TESSERA_ERROR_FILE, format_args!("{path:?}: {error}")))?;
        let dispatcher = Dispatcher::new(reader.start());
        out.set(Box::into_raw(Box::new(TesseraDump { reader, dispatcher })));
        Ok(())
    })
}

/// Gives `gs` the registers that the dump starts with, and `with_memory` its local memory too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_dump_load(
    dump: *mut TesseraDump,
    gs: *mut TesseraGs,
    with_memory: bool,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_dump_load", gs, |unit| {
            let TesseraDump { reader, dispatcher } = dump.as_mut().ok_or_else(|| null("dump"))?;
            dispatcher.load(reader.start(), with_memory, unit.renderer()?)?;
            (unit.bus.registers, unit.shown) = (*dispatcher.privileged(), None);
            Ok(())
        })
    }
}

/// Reads the next packet. `gs` is the GS that has played those before it, because in some dumps
/// the size of a readback depends on the transfer in progress.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_dump_next(
    dump: *mut TesseraDump,
    gs: *mut TesseraGs,
    packet: *mut TesseraPacket,
) -> TesseraResult {
    use TesseraPacketKind::*;
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_dump_next", gs, |unit| {
            let out = Out::sized("packet", packet)?;
            let TesseraDump { reader, dispatcher } = dump.as_mut().ok_or_else(|| null("dump"))?;
            let none = ptr::null();
            let (kind, path, data, bytes) = match reader.next_packet()? {
                None => (TESSERA_PACKET_END, 0, none, 0),
                Some(Packet::Transfer { path, data }) => {
                    (TESSERA_PACKET_TRANSFER, path.into(), data.as_ptr(), data.len())
                }
                Some(Packet::ReadFifo { count }) => {
                    let bytes = dispatcher.readback_bytes(count, unit.renderer()?)?;
                    (TESSERA_PACKET_READ_FIFO, 0, none, bytes)
                }
                Some(Packet::Registers(block)) => {
                    (TESSERA_PACKET_PRIVILEGED, 0, block.as_ptr(), block.len())
                }
                Some(Packet::Vsync) => (TESSERA_PACKET_VSYNC, 0, none, 0),
            };
            out.set(TesseraPacket {
                size: TesseraPacket::SIZE,
                kind,
                path,
                data: data.cast(),
                bytes,
            });
            Ok(())
        })
    }
}

/// Frees a dump. NULL is accepted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_dump_close(dump: *mut TesseraDump) {
    guard("tessera_dump_close", || {
        // SAFETY: the caller's promise; `tessera_dump_open` boxed it.
        drop((!dump.is_null()).then(|| unsafe { Box::from_raw(dump) }));
        Ok(())
    });
}
