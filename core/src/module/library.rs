//! A module's shared library, opened and checked.

use std::error::Error;
use std::ffi::{c_char, c_void};
use std::path::Path;

use tessera_ffi::host::{TESSERA_HOST_VERSION, TesseraHost, TesseraIo, TesseraModule};
use tessera_ffi::pointers;

use crate::content::Result;

type Instance = *mut c_void;
/// Null, or why a call failed.
type Outcome = *const c_char;

#[derive(Clone, Copy)]
pub struct States {
    pub size: unsafe extern "C" fn(Instance) -> usize,
    pub save: unsafe extern "C" fn(Instance, *mut c_void, *mut usize) -> Outcome,
    pub load: unsafe extern "C" fn(Instance, *const c_void, usize) -> Outcome,
}

/// A [`TesseraModule`] that has all it must have. Its functions last as long as it does.
pub struct Library {
    pub name: String,
    pub extensions: String,
    pub sample_rate: u32,
    pub load: unsafe extern "C" fn(*const TesseraHost, *const c_char, *mut Instance) -> Outcome,
    pub unload: unsafe extern "C" fn(Instance),
    pub run_frame: unsafe extern "C" fn(Instance, *mut TesseraIo) -> Outcome,
    pub reset: Option<unsafe extern "C" fn(Instance) -> Outcome>,
    pub states: Option<States>,
    _code: libloading::Library,
}

impl Library {
    /// # Safety
    /// This runs the code at `path`, which must keep to `tessera_host.h`.
    pub unsafe fn open(path: &Path) -> Result<Self> {
        // SAFETY: the caller's promise.
        let code = unsafe { libloading::Library::new(path.as_os_str()) }
            // The system's own words, such as the name of a missing library, are in the source.
            .map_err(|error| error.source().unwrap_or(&error).to_string())?;
        // SAFETY: as above; a module of any version starts with its size and its version.
        let (module, name, extensions) = unsafe {
            let entry = code
                .get::<unsafe extern "C" fn(u32) -> *const TesseraModule>("tessera_module")
                .map_err(|_| "it is not a module, as it has no tessera_module")?;
            let module = entry(TESSERA_HOST_VERSION);
            let [_, version] = module.cast::<[u32; 2]>().as_ref().ok_or("it refuses this core")?;
            if *version != TESSERA_HOST_VERSION {
                let ours = TESSERA_HOST_VERSION;
                return Err(format!(
                    "it needs interface version {version}, and this core has {ours}"
                )
                .into());
            }
            let module = pointers::read("module", module)?;
            (module, pointers::text(module.name), pointers::text(module.extensions))
        };
        if !matches!(module.sample_rate, 0 | 8000..=192_000) {
            return Err(format!("its sample_rate of {} is out of range", module.sample_rate).into());
        }
        let states = match (module.state_size, module.save_state, module.load_state) {
            (Some(size), Some(save), Some(load)) => Some(States { size, save, load }),
            (None, None, None) => None,
            _ => return Err("it has only some of the three state functions".into()),
        };
        Ok(Self {
            name: name.ok_or("it has no name")?,
            extensions: extensions.ok_or("it has no extensions")?,
            sample_rate: module.sample_rate,
            load: module.load.ok_or("it has no load function")?,
            unload: module.unload.ok_or("it has no unload function")?,
            run_frame: module.run_frame.ok_or("it has no run_frame function")?,
            reset: module.reset,
            states,
            _code: code,
        })
    }

    pub fn runs(&self, extension: &str) -> bool {
        self.extensions.split('|').any(|own| own.eq_ignore_ascii_case(extension))
    }

    /// Turns what one of the functions returned into a result.
    ///
    /// # Safety
    /// `outcome` is null or a C string.
    pub unsafe fn check(&self, outcome: Outcome) -> Result<()> {
        // SAFETY: the caller's promise.
        let message = unsafe { pointers::text(outcome) };
        message.map_or(Ok(()), |message| Err(format!("{}: {message}", self.name).into()))
    }
}
