//! A strict libretro frontend. It loads the built core, or the one that `TESSERA_CORE` names, and
//! fails the test on any breach of the contract, leak or validation message.

#[path = "../../../core/src/vulkan/abi.rs"]
mod abi;
mod context;
mod core;
mod driver;
mod environment;
mod gpu;
mod recycling;

use std::ffi::{CString, c_uint};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::{env, fs, mem, ptr, thread};

use libretro_rs::sys;
use tempfile::TempDir;

use self::core::Core;
pub use driver::{Faults, driver};

/// Which frontend to imitate. The default is a recent RetroArch.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub vulkan: bool,
    /// The version of context negotiation, 1 or 2.
    pub negotiation: u32,
    /// The version of core options, 0 to 2.
    pub options: u32,
    /// Has input bitmasks and extended messages.
    pub recent: bool,
    pub offers_gpu: bool,
    /// Makes a new context inside `SET_SYSTEM_AV_INFO`, as refresh-rate switching does.
    pub resets_on_av_info: bool,
}

impl Default for Capabilities {
    fn default() -> Self {
        let (vulkan, recent, offers_gpu) = (true, true, true);
        Self { vulkan, negotiation: 2, options: 2, recent, offers_gpu, resets_on_av_info: false }
    }
}

/// A core option as the frontend holds it.
#[derive(Clone, Debug)]
pub struct Declared {
    pub key: String,
    pub help: String,
    pub category: String,
    pub values: Vec<String>,
    pub default: String,
    pub visible: bool,
    value: CString,
}

impl Declared {
    fn new(key: String, help: String, category: String, values: Vec<String>, of: String) -> Self {
        if !values.contains(&of) {
            violation(format!("the default of {key} is not among its values"));
        }
        let value = CString::new(&*of).unwrap();
        Self { key, help, category, values, default: of, visible: true, value }
    }
}

/// What the core did during one `retro_run`.
#[derive(Clone, Debug, Default)]
pub struct Calls {
    video: u32,
    polls: u32,
    /// 0 if it only repeated the last frame.
    pub new_frames: u32,
    pub sound: Vec<[i16; 2]>,
}

/// What the callbacks share, since libretro gives them no pointer of their own.
#[derive(Default)]
pub struct State {
    pub options: Vec<Declared>,
    pub messages: Vec<String>,
    pub log: Vec<(sys::retro_log_level, String)>,
    pub av: Option<sys::retro_system_av_info>,
    /// How often the core sent `SET_SYSTEM_AV_INFO`, and how many contexts it has been given.
    pub av_changes: u32,
    pub contexts: u32,
    /// The first pad's RetroPad buttons, and its sticks.
    pub buttons: u16,
    pub sticks: [[i16; 2]; 2],
    pub rumble: [[u16; 2]; 2],
    /// Frames are dropped unseen, as in fast-forward.
    pub skipping: bool,
    capabilities: Capabilities,
    folders: [CString; 2],
    refusing: bool,
    running: bool,
    options_changed: bool,
    update_menu: sys::retro_core_options_update_display_callback_t,
    hardware: Option<sys::retro_hw_render_callback>,
    negotiation: *const abi::Negotiation,
    interface: Option<Box<abi::RenderInterface>>,
    gpu: Option<gpu::Gpu>,
    size: [u32; 2],
    presented: bool,
    calls: Calls,
}

// SAFETY: the pointers are to the core's statics and to Vulkan objects, which no thread owns.
unsafe impl Send for State {}

impl State {
    pub fn option(&mut self, key: &str) -> Option<&mut Declared> {
        self.options.iter_mut().find(|option| option.key == key)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Must not be held across a call into the core.
pub fn state() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    lock(&STATE)
}

static VIOLATIONS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// Only the address of the core's image is kept, as in RetroArch.
static SHOWN: Mutex<Option<usize>> = Mutex::new(None);

/// A callback cannot panic, so the call that it came from does.
fn violation(text: impl Into<String>) {
    lock(&VIOLATIONS).push(text.into());
}

fn check() {
    let violations = mem::take(&mut *lock(&VIOLATIONS));
    assert!(violations.is_empty() || thread::panicking(), "{violations:#?}");
}

fn shown_image() -> Option<abi::Image> {
    // SAFETY: the core must keep the struct alive until it is replaced.
    lock(&SHOWN).map(|address| unsafe { *ptr::with_exposed_provenance(address) })
}

extern "C" fn poll() {
    state().calls.polls += 1;
}

extern "C" fn input(port: c_uint, device: c_uint, index: c_uint, id: c_uint) -> i16 {
    let state = state();
    match (port, device) {
        (0, sys::RETRO_DEVICE_ANALOG) => state.sticks[index as usize][id as usize],
        (0, _) if id < 16 => (state.buttons >> id & 1) as i16,
        (0, _) if state.capabilities.recent => state.buttons as i16,
        _ => 0,
    }
}

/// Takes sound in parts, as RetroArch may.
unsafe extern "C" fn audio(data: *const i16, frames: usize) -> usize {
    let taken = frames.min(512);
    // SAFETY: the core passes that many pairs.
    state()
        .calls
        .sound
        .extend(unsafe { std::slice::from_raw_parts(data.cast::<[i16; 2]>(), taken) });
    taken
}

pub fn core_path() -> PathBuf {
    let built = || crate::programs::built_library("tessera_libretro");
    env::var_os("TESSERA_CORE").map_or_else(built, PathBuf::from)
}

/// The frontend with the core loaded. There is one at a time; dropping it quits.
pub struct Frontend {
    core: Core,
    home: TempDir,
    loaded: bool,
    _turn: MutexGuard<'static, ()>,
}

impl Frontend {
    pub fn new(capabilities: Capabilities) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = lock(&TURN);
        let home = TempDir::new().unwrap();
        let folders = ["system", "saves"].map(|name| {
            fs::create_dir(home.path().join(name)).unwrap();
            self::core::c_path(&home.path().join(name))
        });
        *state() = State { capabilities, folders, ..State::default() };
        *driver() = Default::default();
        let core = Core::open(&core_path());
        check();
        Self { core, home, loaded: false, _turn: turn }
    }

    /// A path in the frontend's home, whose folders are `system` and `saves`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// The core's version and its bar-separated extensions.
    pub fn system_info(&self) -> [String; 2] {
        self.core.system_info()
    }

    /// Loads content without giving the core a context yet.
    pub fn load(&mut self, content: Option<&Path>) -> bool {
        self.loaded = self.core.load(content);
        if self.loaded {
            let av = self.core.av_info();
            state().av = Some(av);
            // RetroArch does this mid-game, and refuses every command meanwhile.
            state().refusing = true;
            self.core.set_environment();
            state().refusing = false;
        }
        check();
        self.loaded
    }

    pub fn start(&mut self, content: Option<&Path>) {
        assert!(self.load(content), "{:?}", state().messages);
        self.create_context();
    }

    pub fn has_context(&self) -> bool {
        state().gpu.is_some()
    }

    pub fn create_context(&mut self) {
        context::create();
        check();
    }

    pub fn destroy_context(&mut self) {
        context::destroy(true);
        check();
    }

    pub fn toggle_fullscreen(&mut self) {
        self.destroy_context();
        self.create_context();
    }

    /// Makes a new context with no `context_destroy` for the old one, which `libretro.h` allows.
    pub fn replace_context_unannounced(&mut self) {
        driver().forget_objects();
        context::destroy(false);
        self.create_context();
    }

    /// Closes the content. A second instance of a core steals `context_destroy` from the first.
    pub fn unload(&mut self, with_context_destroy: bool) {
        if self.has_context() && with_context_destroy {
            self.destroy_context();
        }
        if mem::take(&mut self.loaded) {
            self.core.unload();
        }
        context::destroy(false);
        check();
    }

    pub fn run(&mut self) -> Calls {
        state().running = true;
        self.core.run();
        state().running = false;
        check();
        let calls = mem::take(&mut state().calls);
        assert_eq!((calls.video, calls.polls), (1, 1), "video and input, once a run each");
        calls
    }

    /// Shows the last image again, as pause and the menu do.
    pub fn repeat(&mut self) {
        context::present();
        check();
    }

    /// The size and RGBA bytes of what is on screen.
    pub fn picture(&self) -> Option<([u32; 2], Vec<u8>)> {
        let state = state();
        state.gpu.as_ref().filter(|_| state.presented).map(gpu::Gpu::pixels)
    }

    pub fn reset(&mut self) {
        self.core.reset();
        check();
    }

    /// Changes an option as the menu does.
    pub fn set_option(&mut self, key: &str, value: &str) {
        let update_menu = {
            let mut state = state();
            let option = state.option(key).unwrap_or_else(|| panic!("no option {key}"));
            assert!(option.values.iter().any(|known| known == value), "{key} has no {value}");
            option.value = CString::new(value).unwrap();
            state.options_changed = true;
            state.update_menu
        };
        // SAFETY: the core supplied the callback.
        update_menu.map(|callback| unsafe { callback() });
        check();
    }

    pub fn state_bytes(&self) -> usize {
        self.core.state_bytes()
    }

    pub fn save_state_into(&mut self, state: &mut [u8]) -> bool {
        let saved = self.core.save_state(state);
        check();
        saved
    }

    pub fn save_state(&mut self) -> Option<Vec<u8>> {
        // A frontend's buffer is not zeroed.
        let mut state = vec![0xA5; self.state_bytes()];
        self.save_state_into(&mut state).then_some(state)
    }

    pub fn load_state(&mut self, state: &[u8]) -> bool {
        let loaded = self.core.load_state(state);
        check();
        loaded
    }

    /// The on-screen messages since the last call.
    pub fn take_messages(&mut self) -> String {
        mem::take(&mut state().messages).join("\n")
    }
}

impl Drop for Frontend {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("the core's log: {:#?}", state().log);
        }
        self.unload(true);
        self.core.deinit();
        check();
    }
}
