//! The types of `tessera.h` that the GS's functions take. Their comments are the header's.

#![allow(non_camel_case_types, reason = "the variants are C's constants")]

use std::ffi::c_void;

use bytemuck::{Pod, Zeroable};
use tessera_model::privileged::Privileged;
use tessera_model::snapshot::Snapshot;

use crate::pointers::Extensible;

/// The size of local memory.
pub const TESSERA_MEMORY_BYTES: usize = 4194304;
/// The size of the block that mirrors addresses 0x12000000 to 0x12001FFF.
pub const TESSERA_PRIVILEGED_BLOCK_BYTES: usize = 8192;

/// What a function returns. After an error, tessera_last_error() gives the cause in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum TesseraResult {
    TESSERA_OK = 0,
    /// An argument is NULL, out of range or of the wrong size. Nothing has changed.
    TESSERA_ERROR_ARGUMENT = 1,
    /// The call is not allowed now. Nothing has changed.
    TESSERA_ERROR_MISUSE = 2,
    /// There is no Vulkan driver, or no suitable GPU.
    TESSERA_ERROR_NO_DEVICE = 3,
    /// The GPU is out of memory.
    TESSERA_ERROR_OUT_OF_MEMORY = 4,
    /// The GPU was lost or its driver failed. Destroy the GS.
    TESSERA_ERROR_DEVICE = 5,
    /// A save state is foreign, damaged or too new. Nothing has changed.
    TESSERA_ERROR_STATE = 6,
    /// A dump cannot be read or written.
    TESSERA_ERROR_FILE = 7,
    /// A fault in Tessera. Destroy the GS.
    TESSERA_ERROR_INTERNAL = 8,
}

/// How much a line of the log matters.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum TesseraLogLevel {
    TESSERA_LOG_ERROR = 1,
    TESSERA_LOG_WARNING = 2,
    TESSERA_LOG_INFO = 3,
    TESSERA_LOG_DEBUG = 4,
}

/// A write that an interrupt controller must see. Each has the value of the register's address.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum TesseraEvent {
    TESSERA_EVENT_SIGNAL = 0x60,
    TESSERA_EVENT_FINISH = 0x61,
    TESSERA_EVENT_LABEL = 0x62,
}

/// Calls from the GS; either may be NULL. They come on the caller's thread, before the call that
/// caused them returns and after it has taken all its data. They may use the GS, but not destroy it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TesseraCallbacks {
    pub size: u32,
    pub user: *mut c_void,
    /// Every SIGNAL, FINISH and LABEL write in order, for a host with a CSR of its own.
    pub event: Option<unsafe extern "C" fn(user: *mut c_void, event: TesseraEvent, value: u64)>,
    /// The GS's own CSR and IMR raise the interrupt: set the GS bit of INTC_STAT.
    pub interrupt: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

/// The privileged registers. The field to show is CSR.FIELD, bit 13.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TesseraPrivileged {
    pub size: u32,
    pub reserved: u32,
    pub pmode: u64,
    pub smode1: u64,
    pub smode2: u64,
    pub srfsh: u64,
    pub synch1: u64,
    pub synch2: u64,
    pub syncv: u64,
    pub dispfb1: u64,
    pub display1: u64,
    pub dispfb2: u64,
    pub display2: u64,
    pub extbuf: u64,
    pub extdata: u64,
    pub extwrite: u64,
    pub bgcolor: u64,
    pub csr: u64,
    pub imr: u64,
    pub busdir: u64,
    pub siglblid: u64,
}

/// The registers of a drawing context. TEX0 includes what TEX2 wrote.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TesseraContext {
    pub xyoffset: u64,
    pub tex0: u64,
    pub tex1: u64,
    pub clamp: u64,
    pub miptbp1: u64,
    pub miptbp2: u64,
    pub scissor: u64,
    pub alpha: u64,
    pub test: u64,
    pub fba: u64,
    pub frame: u64,
    pub zbuf: u64,
}

/// The parser of a GIF path. All zeros is idle.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TesseraPath {
    /// The GIFtag, with NLOOP counting the loops that remain; at 0 a tag comes next.
    pub tag: [u64; 2],
    /// The next register descriptor of the loop.
    pub index: u64,
}

/// The transfer in progress, with its registers as they were when TRXDIR was written.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TesseraTransfer {
    /// 3 when there is none.
    pub trxdir: u64,
    pub bitbltbuf: u64,
    pub trxpos: u64,
    pub trxreg: u64,
    /// Bytes received or delivered.
    pub bytes_done: u32,
    /// The bytes received of a 24-bit pixel that is not yet whole, first in the low bits.
    pub partial_pixel: u32,
}

/// What emulators' own state formats hold of a GS, local memory aside.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TesseraRegisters {
    pub size: u32,
    pub reserved: u32,
    /// With the attributes in force, whether PRIM or PRMODE supplied them.
    pub prim: u64,
    pub prmodecont: u64,
    pub texclut: u64,
    pub scanmsk: u64,
    pub texa: u64,
    pub fogcol: u64,
    pub dimx: u64,
    pub dthe: u64,
    pub colclamp: u64,
    pub pabe: u64,
    pub bitbltbuf: u64,
    pub trxpos: u64,
    pub trxreg: u64,
    pub contexts: [TesseraContext; 2],
    pub rgbaq: u64,
    pub st: u64,
    pub uv: u64,
    pub fog: u64,
    pub paths: [TesseraPath; 4],
    pub transfer: TesseraTransfer,
    /// The Q held from the last PACKED ST.
    pub q: f32,
    pub padding: u32,
}

// SAFETY: it starts with its size, and holds only pointers.
unsafe impl Extensible for TesseraCallbacks {}

/// Converts a C struct that is a size, a reserved word and then the model's struct.
macro_rules! mirror {
    ($c:ty, $model:ty) => {
        // SAFETY: it starts with its size, and is `Pod`.
        unsafe impl Extensible for $c {}

        const _: () = assert!(size_of::<$c>() == 8 + size_of::<$model>());

        impl From<$c> for $model {
            fn from(value: $c) -> Self {
                bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&value)[8..])
            }
        }

        impl From<$model> for $c {
            fn from(value: $model) -> Self {
                let mut out = Self { size: Self::SIZE, ..Self::zeroed() };
                bytemuck::bytes_of_mut(&mut out)[8..].copy_from_slice(bytemuck::bytes_of(&value));
                out
            }
        }
    };
}

mirror!(TesseraPrivileged, Privileged);
mirror!(TesseraRegisters, Snapshot);

const _: () = assert!(TESSERA_MEMORY_BYTES == tessera_model::memory::BYTES);
