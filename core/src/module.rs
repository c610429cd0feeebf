//! Content that an EE/IOP module runs, through `tessera_host.h`.

mod choice;
mod library;
mod pads;
mod position;

use std::ffi::{CString, c_char, c_void};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::{ptr, slice};

use log::Level;
use tessera_ffi::host::{TESSERA_MAX_STATE_BYTES, TesseraHost, TesseraIo};
use tessera_ffi::{FUNCTIONS, TesseraGs, Unit, pointers};
use tessera_model::privileged::{Privileged, Scan, VideoMode};
use tessera_vulkan::Gs;
use xxhash_rust::xxh3::Xxh3;

pub use choice::option;
use library::Library;

use crate::content::{Content, Io, Position, Result, Step};
use crate::frontend::Folders;

/// The suffixes that are left to a module.
pub const EXTENSIONS: [&str; 5] = ["elf", "iso", "chd", "cso", "cue"];

/// How much of the content tells it from other content. A disc's volume descriptor and a CHD's
/// hash lie well within it.
const IDENTIFYING_BYTES: u64 = 1 << 20;

/// What the module holds pointers to.
struct Lent {
    host: TesseraHost,
    gs: TesseraGs,
    /// The content, the system folder and the save folder.
    paths: [CString; 3],
}

pub struct Module {
    /// None if the content could not be started again.
    instance: Option<*mut c_void>,
    /// From [`Box::into_raw`], since a box would claim to be the only way to it.
    lent: *mut Lent,
    identity: u64,
    /// The most that the module saves, if it saves at all.
    state_room: Option<usize>,
    library: Library,
}

// SAFETY: the module is called by one thread at a time, and is promised no particular one.
unsafe impl Send for Module {}

unsafe extern "C" fn log(level: u32, text: *const c_char) {
    crate::lifecycle::guard(|| {
        let level = Level::iter().nth(level.clamp(1, 4) as usize - 1).unwrap_or(Level::Info);
        // SAFETY: the module passes a C string or null.
        log::log!(level, "{}", unsafe { pointers::text(text) }.unwrap_or_default().trim_end());
    });
}

fn c_path(path: &Path) -> Result<CString> {
    Ok(CString::new(std::path::absolute(path)?.into_os_string().into_encoded_bytes())?)
}

/// A hash of the start and the size of the content.
fn fingerprint(path: &Path) -> Result<Xxh3> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err("it is not a file".into());
    }
    let mut bytes = metadata.len().to_le_bytes().to_vec();
    File::open(path)?.take(IDENTIFYING_BYTES).read_to_end(&mut bytes)?;
    let mut hash = Xxh3::new();
    hash.update(&bytes);
    Ok(hash)
}

impl Module {
    /// Starts the content at `path`, whose suffix in lower case is `extension`.
    pub fn open(path: &Path, extension: &str, folders: &Folders) -> Result<Self> {
        let mut identity = fingerprint(path)?;
        let system = choice::trusted_folder(folders, path)?;
        let library = choice::load(system, extension)?;
        identity.update(library.name.as_bytes());
        let save = &folders.writable().unwrap_or_else(|| system.into());
        fs::create_dir_all(save).map_err(|e| format!("cannot create {}: {e}", save.display()))?;

        let paths = [c_path(path)?, c_path(system)?, c_path(save)?];
        let host = TesseraHost {
            size: size_of::<TesseraHost>() as u32,
            gs: ptr::null_mut(),
            api: &FUNCTIONS,
            system_folder: ptr::null(),
            save_folder: ptr::null(),
            log,
        };
        let lent = Box::into_raw(Box::new(Lent { host, gs: TesseraGs::new(None), paths }));
        // SAFETY: nothing else knows the allocation yet.
        unsafe {
            (*lent).host.gs = &raw mut (*lent).gs;
            (*lent).host.system_folder = (*lent).paths[1].as_ptr();
            (*lent).host.save_folder = (*lent).paths[2].as_ptr();
        }
        let identity = identity.digest();
        let mut module = Self { instance: None, lent, identity, state_room: None, library };
        let instance = module.start()?;
        // SAFETY: the instance is the module's.
        module.state_room = module.library.states.map(|states| unsafe { (states.size)(instance) });
        if module.state_room > Some(TESSERA_MAX_STATE_BYTES) {
            return Err(format!("{}'s states are over 1 GiB", module.library.name).into());
        }
        log::info!("running on the module {}", module.library.name);
        Ok(module)
    }

    fn lent(&self) -> &Lent {
        // SAFETY: it lasts until `drop`, and changes only through the GS's own cells.
        unsafe { &*self.lent }
    }

    fn unit<T>(&self, work: impl FnOnce(&mut Unit) -> T) -> Result<T> {
        Ok(self.lent().gs.with(work)?)
    }

    fn instance(&self) -> Result<*mut c_void> {
        Ok(self.instance.ok_or("the module could not be started again")?)
    }

    fn start(&mut self) -> Result<*mut c_void> {
        let (Lent { host, paths, .. }, mut instance) = (self.lent(), ptr::null_mut());
        // SAFETY: the arguments are as `tessera_host.h` says, and the host outlasts the instance.
        unsafe { self.library.check((self.library.load)(host, paths[0].as_ptr(), &mut instance)) }?;
        Ok(*self.instance.insert(instance))
    }

    fn stop(&mut self) {
        if let Some(instance) = self.instance.take() {
            // SAFETY: the instance is the module's, and is not used again.
            unsafe { (self.library.unload)(instance) };
        }
        // SAFETY: the handle is live, and null removes the callbacks into the instance.
        unsafe { (FUNCTIONS.set_callbacks)(self.lent().host.gs, ptr::null()) };
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.stop();
        // SAFETY: it came from a box, and the module has let go of it.
        drop(unsafe { Box::from_raw(self.lent) });
    }
}

impl Content for Module {
    fn run_frame(&mut self, gs: &mut Gs, io: &mut Io) -> Result<Step> {
        let instance = self.instance()?;
        let mut exchanged = TesseraIo {
            size: size_of::<TesseraIo>() as u32,
            pads: [0, 1].map(|port| pads::dualshock(io.pads[port], io.rumble[port])),
            sound: ptr::null(),
            sound_pairs: 0,
        };
        // SAFETY: the arguments are as `tessera_host.h` says.
        let run =
            || unsafe { self.library.check((self.library.run_frame)(instance, &mut exchanged)) };
        if let Err(error) = self.lent().gs.lend(gs, run)? {
            // What the module passes on may be a failure of the GPU, which the core recovers from.
            gs.wait_idle()?;
            return Err(error);
        }
        io.rumble = exchanged.pads.map(pads::rumble);
        let TesseraIo { sound, sound_pairs, .. } = exchanged;
        if sound_pairs != 0 {
            if sound.is_null() || sound_pairs > self.library.sample_rate as usize {
                let name = &self.library.name;
                return Err(format!("{name} gave sound that is NULL or over a second long").into());
            }
            // SAFETY: the module's pairs last until the next call to it.
            io.sound.extend_from_slice(unsafe { slice::from_raw_parts(sound.cast(), sound_pairs) });
        }
        Ok(Step::Frame)
    }

    fn privileged(&self) -> Privileged {
        let mut registers = self.unit(|unit| unit.bus.registers).unwrap_or_default();
        // Frontends size their window before the program has chosen a mode, and most choose this.
        if registers.smode1.into_bits() == 0 && registers.pmode.into_bits() == 0 {
            registers.set_video_mode(VideoMode::Ntsc, Scan::Field);
        }
        registers
    }

    fn restart(&mut self) -> Result<()> {
        let running = self.library.reset.zip(self.instance);
        if running.is_none() {
            self.stop();
        }
        self.unit(|unit| unit.reset(true))??;
        match running {
            // SAFETY: the instance is the module's.
            Some((reset, instance)) => unsafe { self.library.check(reset(instance)) },
            None => self.start().map(drop),
        }
    }

    /// A game draws most of local memory again by itself, and a restart would lose its progress.
    fn recover(&mut self) -> Result<()> {
        Ok(())
    }

    fn sample_rate(&self) -> Option<f64> {
        Some(self.library.sample_rate.into()).filter(|&rate| rate != 0.0)
    }

    fn position(&mut self) -> Option<&mut dyn Position> {
        self.state_room.is_some().then_some(self)
    }
}
