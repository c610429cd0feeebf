//! Drives the rig's RetroArch under Xvfb, in a scratch folder.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::programs::{built_library, repository};

/// Only a hang takes this long, even with a cold shader cache on a busy machine.
const PATIENCE: Duration = Duration::from_secs(300);

/// What RetroArch's menu raises by itself, even with no core loaded.
const MENU_FAULTS: [&str; 3] = [
    "VUID-vkCmdPipelineBarrier-None-07889",
    "VUID-vkDestroyImage-image-01000",
    "VUID-vkDestroyImageView-imageView-01026",
];

/// A process that is ended when dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// An installation: a display, the core, and folders that outlast each run.
pub struct RetroArch {
    home: TempDir,
    display: String,
    _xvfb: Process,
}

impl RetroArch {
    pub fn install() -> Self {
        let home = TempDir::new().unwrap();
        let copy = |from: &Path, name| fs::copy(from, home.path().join(name)).unwrap();
        copy(&built_library("tessera_libretro"), "tessera_libretro.so");
        copy(&repository().join("info/tessera_libretro.info"), "tessera_libretro.info");
        for folder in ["system", "saves", "states", "screenshots"] {
            fs::create_dir(home.path().join(folder)).unwrap();
        }
        let mut xvfb = Command::new("Xvfb")
            .args("-displayfd 1 -nolisten tcp -noreset -screen 0 1280x1024x24".split(' '))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map(Process)
            .expect("Xvfb is missing: run the tests through `make test`");
        let mut number = String::new();
        BufReader::new(xvfb.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
        Self { home, display: format!(":{}", number.trim()), _xvfb: xvfb }
    }

    /// A path in the installation, whose folders are `system`, `saves`, `states` and `screenshots`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Replaces the saved core options.
    pub fn set_options(&self, options: &[(&str, &str)]) {
        fs::write(self.path("core.opt"), assignments(options)).unwrap();
    }

    /// Holds an X key, such as `Right`, in the running RetroArch's window while `during` runs.
    pub fn hold_key(&self, key: &str, during: impl FnOnce()) {
        let xdotool = |arguments: &[&str]| {
            let status =
                Command::new("xdotool").args(arguments).env("DISPLAY", &self.display).status();
            assert!(
                status.expect("xdotool is missing: run the tests through `make test`").success()
            );
        };
        xdotool(&["keydown", key]);
        during();
        xdotool(&["keyup", key]);
    }

    /// Plays `frames` frames and returns a PNG file of the last. `settings` are RetroArch's own.
    pub fn screenshot(
        &self,
        content: Option<&Path>,
        settings: &[(&str, &str)],
        frames: u32,
    ) -> PathBuf {
        let path = self.path("last-frame.png");
        fs::remove_file(&path).ok();
        let limit = format!("--max-frames={frames}");
        let arguments = [&limit, "--max-frames-ss", "--max-frames-ss-path=last-frame.png"];
        self.start(content, settings, &arguments).wait();
        path
    }

    /// Starts RetroArch with the validation layer on.
    pub fn start(
        &self,
        content: Option<&Path>,
        settings: &[(&str, &str)],
        arguments: &[&str],
    ) -> Run {
        let shared = |name| fs::read_to_string(repository().join("scripts").join(name)).unwrap();
        // The first assignment of a key wins.
        let config = assignments(settings)
            + &assignments(&[("stdin_cmd_enable", "true")])
            + &shared("retroarch-headless.cfg")
            + &shared("retroarch.cfg");
        fs::write(self.path("retroarch.cfg"), config).unwrap();
        let log = self.path("retroarch.log");
        let no_bus = format!("unix:path={}", self.path("no-bus").display());
        let mut child = Command::new("retroarch")
            .args(["-v", "-c", "retroarch.cfg", "-L"])
            .arg(self.path("tessera_libretro.so"))
            .args(arguments)
            .args(content)
            .current_dir(self.home.path())
            .envs(["HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"].map(|key| (key, self.home.path())))
            .envs(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"].map(|key| (key, &no_bus)))
            .env("DBUS_FATAL_WARNINGS", "0")
            .env("DISPLAY", &self.display)
            .env_remove("WAYLAND_DISPLAY")
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
            .env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap())
            .spawn()
            .expect("RetroArch is missing: run the tests through `make test`");
        let (sender, output) = mpsc::channel();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        Run { process: Process(child), output, printed: String::new(), log, opened_menu: false }
    }
}

fn assignments(pairs: &[(&str, &str)]) -> String {
    pairs.iter().map(|(key, value)| format!("{key} = \"{value}\"\n")).collect()
}

/// A running RetroArch.
pub struct Run {
    process: Process,
    output: Receiver<String>,
    /// Standard output other than replies, which is where the validation layer writes.
    printed: String,
    log: PathBuf,
    opened_menu: bool,
}

impl Run {
    /// Everything that RetroArch, the core and the validation layer have written.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned() + &self.printed
    }

    /// Sends a command such as `SAVE_STATE`, and returns once RetroArch has acted on it.
    pub fn send(&mut self, command: &str) {
        self.opened_menu |= command == "MENU_TOGGLE";
        self.exchange(&format!("{command}\n"));
        // A command is a button held for one poll, which counts again only after a release.
        self.exchange("");
        self.exchange("");
    }

    /// The reply to `GET_STATUS`, which RetroArch gives once in a poll for input.
    fn exchange(&mut self, commands: &str) -> String {
        let input = self.process.0.stdin.as_mut().unwrap();
        input.write_all(format!("{commands}GET_STATUS\n").as_bytes()).ok();
        loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(line) if line.starts_with("GET_STATUS") => return line,
                Ok(line) => self.printed += &(line + "\n"),
                Err(error) => panic!("no reply to {commands:?} ({error}):\n{}", self.log()),
            }
        }
    }

    pub fn is_paused(&mut self) -> bool {
        self.exchange("").contains("PAUSED")
    }

    /// Waits until `condition` yields something.
    pub fn until<T>(&mut self, what: &str, mut condition: impl FnMut(&mut Self) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let ended = self.process.0.try_wait().unwrap().is_some();
            if let Some(value) = condition(self) {
                return value;
            }
            assert!(!ended && Instant::now() < deadline, "no {what}:\n{}", self.log());
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Waits until the log holds `text` `count` times.
    pub fn until_logged(&mut self, text: &str, count: usize) {
        self.until(text, |run| (run.log().matches(text).count() >= count).then_some(()));
    }

    pub fn quit(mut self) -> String {
        self.process.0.stdin.as_mut().unwrap().write_all(b"QUIT\n").unwrap();
        self.wait()
    }

    /// Waits for a clean exit with no error from the core or the layer, and returns the log.
    pub fn wait(mut self) -> String {
        let status = self.until("exit", |run| run.process.0.try_wait().unwrap());
        self.printed.extend(self.output.iter().map(|line| line + "\n"));
        let log = self.log();
        assert!(status.success(), "RetroArch ended with {status}:\n{log}");
        let names = |line: &str, faults: &[&str]| faults.iter().any(|fault| line.contains(fault));
        let fault =
            log.lines().filter(|line| !(self.opened_menu && names(line, &MENU_FAULTS))).find(
                |line| names(line, &["Validation Error", "Validation Warning", "[libretro ERROR]"]),
            );
        assert!(fault.is_none(), "{}\nin:\n{log}", fault.unwrap_or_default());
        log
    }
}
