//! The types of `tessera_host.h`. Their comments are the header's.

#![allow(non_camel_case_types, reason = "the variants are C's constants")]

use std::ffi::{c_char, c_void};

use crate::pointers::Extensible;
use crate::{TesseraGs, TesseraGsFunctions};

/// The version of this interface. Structs grow at their ends without changing it.
pub const TESSERA_HOST_VERSION: u32 = 1;
/// The most that a module's state_size may return: 1 GiB.
pub const TESSERA_MAX_STATE_BYTES: usize = 1073741824;

/// The bits of TesseraPad.buttons, in the order in which a DualShock 2 sends them.
#[derive(Clone, Copy)]
#[repr(u16)]
pub enum TesseraButton {
    TESSERA_BUTTON_SELECT = 0x0001,
    TESSERA_BUTTON_L3 = 0x0002,
    TESSERA_BUTTON_R3 = 0x0004,
    TESSERA_BUTTON_START = 0x0008,
    TESSERA_BUTTON_UP = 0x0010,
    TESSERA_BUTTON_RIGHT = 0x0020,
    TESSERA_BUTTON_DOWN = 0x0040,
    TESSERA_BUTTON_LEFT = 0x0080,
    TESSERA_BUTTON_L2 = 0x0100,
    TESSERA_BUTTON_R2 = 0x0200,
    TESSERA_BUTTON_L1 = 0x0400,
    TESSERA_BUTTON_R1 = 0x0800,
    TESSERA_BUTTON_TRIANGLE = 0x1000,
    TESSERA_BUTTON_CIRCLE = 0x2000,
    TESSERA_BUTTON_CROSS = 0x4000,
    TESSERA_BUTTON_SQUARE = 0x8000,
}

/// A DualShock 2.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TesseraPad {
    /// In: a bit is 1 while its button is held.
    pub buttons: u16,
    /// In: 0 is left or up, 128 the centre, 255 right or down.
    pub left_x: u8,
    pub left_y: u8,
    pub right_x: u8,
    pub right_y: u8,
    /// In and out: the strength of each motor, from 0 to 255. It stays until it is changed.
    pub large_motor: u8,
    pub small_motor: u8,
}

/// What a module and the player exchange in a frame.
#[repr(C)]
pub struct TesseraIo {
    pub size: u32,
    pub pads: [TesseraPad; 2],
    /// Out: the frame's sound as left and right pairs, in the module's own memory, which must last
    /// until the next call to the module. It is at most one second.
    pub sound: *const i16,
    pub sound_pairs: usize,
}

/// What the core gives a module. All of it lasts until unload returns.
#[repr(C)]
pub struct TesseraHost {
    pub size: u32,
    /// The GS. Any thread may call it, one at a time, but only while a call to the module is in
    /// progress. Callbacks, reset and the privileged registers are there in every call, and the
    /// rest only in run_frame.
    pub gs: *mut TesseraGs,
    pub api: *const TesseraGsFunctions,
    /// The folder that holds the module, for a BIOS and other files that it reads.
    pub system_folder: *const c_char,
    /// An existing folder for memory cards and other files that the module writes.
    pub save_folder: *const c_char,
    /// Writes a line to the frontend's log, from any thread. `level` is a TesseraLogLevel.
    pub log: unsafe extern "C" fn(level: u32, text: *const c_char),
}

/// An EE/IOP emulator. A function that returns text returns NULL for success, and otherwise a
/// message for the player that lasts until the next call. None may throw or longjmp.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TesseraModule {
    pub size: u32,
    /// TESSERA_HOST_VERSION.
    pub version: u32,
    /// Save states belong to a name, so it should not change between releases.
    pub name: *const c_char,
    /// Which of "elf|iso|chd|cso|cue" it runs.
    pub extensions: *const c_char,
    /// Pairs in a second of TesseraIo.sound, from 8000 to 192000; 0 if the module is silent.
    pub sample_rate: u32,
    /// Starts the content at `path`. What it puts in `*instance` is passed to the other functions.
    /// After a failure, unload is not called.
    pub load: Option<
        unsafe extern "C" fn(
            host: *const TesseraHost,
            path: *const c_char,
            instance: *mut *mut c_void,
        ) -> *const c_char,
    >,
    /// Ends every thread and restores every signal handler, as the library is closed next.
    pub unload: Option<unsafe extern "C" fn(instance: *mut c_void)>,
    /// Runs up to the next vertical blank. The core then shows what the GS's privileged registers
    /// select. A failure stops the content until a reset or a state.
    pub run_frame:
        Option<unsafe extern "C" fn(instance: *mut c_void, io: *mut TesseraIo) -> *const c_char>,
    /// Starts the content again; the core has reset the GS. If NULL, the core unloads and loads.
    pub reset: Option<unsafe extern "C" fn(instance: *mut c_void) -> *const c_char>,
    /// The most bytes that save_state writes; asked once, after load. The three state functions
    /// may all be NULL. The core saves the whole GS itself, privileged registers included.
    pub state_size: Option<unsafe extern "C" fn(instance: *mut c_void) -> usize>,
    /// Writes a state between two frames. `*bytes` comes as the room, and leaves as the length.
    pub save_state: Option<
        unsafe extern "C" fn(
            instance: *mut c_void,
            data: *mut c_void,
            bytes: *mut usize,
        ) -> *const c_char,
    >,
    /// Continues from what save_state wrote for the same content, perhaps in an earlier release.
    /// A failure must change nothing.
    pub load_state: Option<
        unsafe extern "C" fn(
            instance: *mut c_void,
            data: *const c_void,
            bytes: usize,
        ) -> *const c_char,
    >,
}

// SAFETY: it starts with its size, and holds only numbers and pointers that may be null.
unsafe impl Extensible for TesseraModule {}
