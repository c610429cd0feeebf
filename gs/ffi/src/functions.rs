//! The functions that an emulated console calls on its GS, declared once.

use std::ffi::{c_char, c_void};

use crate::types::*;
use crate::{TesseraGs, enter, last_error};

/// Calls the macro `$then` with every declaration. Each function also takes the GS first, returns
/// a [`TesseraResult`], and is carried out by the [`Unit`](crate::Unit) method of its name.
///
/// This is the order of [`TesseraGsFunctions`], so a new function goes at the end.
#[macro_export]
macro_rules! gs_functions {
    ($then:ident) => {
        $then! {
            /// Gives the GS whole quadwords of GIF data. Paths 0 to 3 have a parser each, and a
            /// packet may be split at any quadword. The data is not needed after the call.
            fn transfer(path: u32, data: *const c_void, bytes: usize);
            /// Makes the parser of a path expect a GIFtag next.
            fn abandon_tag(path: u32);
            /// Writes a general-purpose register as A+D does, for a host that parses the GIF.
            fn write_register(address: u8, value: u64);
            /// Gives the host-to-local transfer more data, as IMAGE mode does.
            fn write_image(data: *const c_void, bytes: usize);
            /// Reads the next bytes of the local-to-host transfer, in pieces of any size, and
            /// zeros beyond its end. It waits for the GPU if the GPU drew them.
            fn read_fifo(data: *mut c_void, bytes: usize);
            /// Resets the general-purpose registers and the parsers, as CSR.RESET does. With
            /// `power_on`, it also clears local memory and the privileged registers.
            fn reset(power_on: bool);
            /// Replaces the callbacks; NULL removes them.
            fn set_callbacks(callbacks: *const TesseraCallbacks);

            /// Performs the EE's write of 1, 2, 4 or 8 bytes to a privileged register, with the
            /// effects of CSR and IMR. Only the address's low 13 bits count.
            fn write_privileged(address: u32, bytes: u32, value: u64);
            /// Performs the EE's read. Every register but SIGLBLID reads as CSR.
            fn read_privileged(address: u32, bytes: u32, value: *mut u64);
            /// A horizontal blank begins: raises CSR.HSINT.
            fn hblank();
            /// A vertical blank begins: raises CSR.VSINT and moves CSR.FIELD on. Call it after the
            /// field before it has been shown.
            fn vblank();
            /// Whether a second SIGNAL is waiting for CSR.SIGNAL to be cleared. The console's GS
            /// takes no GIF data meanwhile, so hold yours back.
            fn is_stalled(stalled: *mut bool);
            /// Sets SMODE1, SMODE2 and SYNCV from the arguments of the BIOS call SetGsCrt, for a
            /// host without a BIOS. Modes: 2 NTSC, 3 PAL, 0x1A to 0x4B VESA, 0x50 480p, 0x51 1080i,
            /// 0x52 720p, 0x53 576p.
            fn set_video_mode(interlace: bool, mode: u32, frame_mode: bool);
            /// The vsyncs in a second of the video mode.
            fn get_frame_rate(rate: *mut f64);

            /// Copies the privileged registers out, write-only ones included.
            fn get_privileged(registers: *mut TesseraPrivileged);
            /// Assigns the privileged registers without side effects.
            fn set_privileged(registers: *const TesseraPrivileged);
            /// The same from the TESSERA_PRIVILEGED_BLOCK_BYTES that mirror 0x12000000 onwards.
            fn set_privileged_block(block: *const c_void, bytes: usize);
            /// Assigns CSR.FIELD, for a host that keeps the field itself.
            fn set_field(field: bool);
            /// Copies out the general-purpose registers, the parsers and the transfer in progress.
            fn get_registers(registers: *mut TesseraRegisters);
            /// Assigns them without side effects, and empties the vertex queue.
            fn set_registers(registers: *const TesseraRegisters);
            /// Copies out local memory in its swizzled order, after all drawing so far.
            fn read_memory(offset: usize, data: *mut c_void, bytes: usize);
            /// Replaces part of local memory and drops all extra samples. It is meant for states.
            fn write_memory(offset: usize, data: *const c_void, bytes: usize);
        }
    };
}

macro_rules! implement {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),*);)*) => {
        $(
            $(#[$doc])*
            ///
            /// # Safety
            /// Each pointer is null or what the description says.
            #[inline]
            #[allow(unused_unsafe, reason = "some methods take no pointer")]
            pub unsafe extern "C" fn $name(gs: *mut TesseraGs $(, $argument: $kind)*) -> TesseraResult {
                let function = concat!("tessera_", stringify!($name));
                // SAFETY: the caller's promise.
                unsafe { enter(function, gs, |unit| unit.$name($($argument),*)) }
            }
        )*

        /// The table that a module gets.
        #[repr(C)]
        pub struct TesseraGsFunctions {
            pub size: u32,
            pub last_error: extern "C" fn() -> *const c_char,
            $(pub $name: unsafe extern "C" fn(*mut TesseraGs $(, $kind)*) -> TesseraResult,)*
        }

        pub static FUNCTIONS: TesseraGsFunctions = TesseraGsFunctions {
            size: size_of::<TesseraGsFunctions>() as u32,
            last_error,
            $($name,)*
        };
    };
}

gs_functions!(implement);
