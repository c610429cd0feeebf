//! The steps of each call from the frontend.
//!
//! The frontend may destroy and reset the context from inside a callback, so the session is locked
//! only between callbacks.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Mutex;

use log::Level;
use tessera_ffi::panic_message;

use crate::frontend::input::Input;
use crate::frontend::{self, Folders, messages};
use crate::mode::Mode;
use crate::session::{Session, Shown};
use crate::settings::{self, Settings};
use crate::vulkan::{self, Context};
use crate::{content, lock};

static SESSION: Mutex<Option<Session>> = Mutex::new(None);

/// Runs a call from C, where a panic gives the default result.
pub fn guard<T: Default>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        messages::tell(Level::Error, panic_message(&*panic));
        T::default()
    })
}

/// Works on the session, if there is one. A panic stops its content.
fn with<T>(work: impl FnOnce(&mut Session) -> T) -> Option<T> {
    let mut session = lock(&SESSION);
    let session = session.as_mut()?;
    let result = catch_unwind(AssertUnwindSafe(|| work(session)));
    result.map_err(|panic| session.stop(panic_message(&*panic))).ok()
}

pub fn load(path: Option<PathBuf>) -> bool {
    unload();
    let loaded = open(path).map_err(|error| messages::tell(Level::Error, error)).is_ok();
    messages::flush();
    loaded
}

fn open(path: Option<PathBuf>) -> Result<(), String> {
    let folders = Folders::ask();
    let settings = Settings::read();
    settings.update_menu();
    let content = content::open(path.as_deref(), &folders).map_err(|error| {
        let name = path.as_deref().and_then(|path| path.file_name()).unwrap_or_default();
        format!("cannot open {}: {error}", name.display())
    })?;
    if !vulkan::request(context_reset, context_destroy) {
        return Err("this core needs Vulkan; set the frontend's video driver to vulkan".into());
    }
    let session = Session::new(content, path.as_deref(), &folders, &settings, Input::connect());
    *lock(&SESSION) = Some(session);
    Ok(())
}

/// Also frees the renderer, since a second instance of the core steals `context_destroy`.
pub fn unload() {
    with(|session| session.renderer.close());
    let session = lock(&SESSION).take();
    drop(session);
}

extern "C" fn context_reset() {
    guard(|| {
        let context = Context::fetch();
        with(|session| session.renderer.attach(context));
    });
}

extern "C" fn context_destroy() {
    guard(|| with(|session| session.renderer.detach()));
}

/// The frontend is making a device, so any that the core still holds is gone.
pub fn device_replaced() {
    with(|session| session.renderer.abandon());
}

pub fn mode() -> Mode {
    with(|session| session.mode).unwrap_or_default()
}

pub fn run() {
    let Some((input, mut io, before)) = with(|s| (s.input, mem::take(&mut s.io), s.mode)) else {
        return;
    };
    let rumble = io.rumble;
    io.pads = input.poll();
    if settings::changed() {
        let settings = Settings::read();
        settings.update_menu();
        with(|session| session.apply(&settings));
    }
    let (shown, now) =
        with(|session| (session.run(&mut io), session.mode)).unwrap_or((Shown::Nothing, before));

    if now.geometry_differs(before) {
        frontend::set_geometry(now.av_info().geometry);
    }
    let repeat = match shown {
        Shown::New => false,
        Shown::Again => frontend::can_repeat_frames(),
        Shown::Nothing => true,
    };
    frontend::show(now.size(), repeat);
    frontend::play(&io.sound);
    input.rumble(rumble, io.rumble);
    with(|session| session.io = io);
    // After the frame, whose image a new context would take away.
    if now.timing_differs(before) {
        frontend::set_av_info(now.av_info());
    }
    messages::flush();
}

pub fn reset() {
    with(Session::reset);
}

pub fn state_bytes() -> usize {
    with(Session::state_bytes).unwrap_or(0)
}

pub fn save_state(state: &mut [u8]) -> bool {
    report("save", with(|session| session.save_state(state)))
}

pub fn load_state(state: &[u8]) -> bool {
    report("load", with(|session| session.load_state(state)))
}

fn report(verb: &str, result: Option<content::Result<()>>) -> bool {
    if let Some(Err(error)) = &result {
        messages::tell(Level::Error, format!("cannot {verb} the state: {error}"));
    }
    messages::flush();
    matches!(result, Some(Ok(())))
}
