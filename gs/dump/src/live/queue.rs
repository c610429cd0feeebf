//! The bounded queue between a stream's thread and its caller.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{Error, Start};

/// Reading pauses with this many frames queued, which bounds the delay, or this many bytes.
const AHEAD_FRAMES: usize = 2;
const AHEAD_BYTES: usize = 24 << 20;
/// What was read already may still be queued up to these bounds.
pub(super) const MESSAGES: usize = 64;
const BYTES: usize = 2 * AHEAD_BYTES;
/// A buffer that a rare large packet has grown beyond this is not used again.
const SPARE_BYTES: usize = 4 << 20;

pub(super) enum Message {
    /// A new writer.
    Start(Box<Start>),
    /// Whole packets; only the last can be a Vsync.
    Packets { bytes: Vec<u8>, ends_frame: bool },
    /// The writer has left, or has sent something that is no packet.
    End(Result<(), Error>),
}

impl Message {
    fn bytes(&self) -> usize {
        match self {
            Self::Start(start) => size_of_val(&start.memory[..]),
            Self::Packets { bytes, .. } => bytes.len(),
            Self::End(_) => 0,
        }
    }
}

#[derive(Default)]
struct State {
    messages: VecDeque<Message>,
    spare: Vec<Vec<u8>>,
    closed: bool,
}

impl State {
    fn bytes(&self) -> usize {
        self.messages.iter().map(Message::bytes).sum()
    }

    fn is_ahead(&self) -> bool {
        let is_frame = |message: &&_| matches!(message, Message::Packets { ends_frame: true, .. });
        self.messages.iter().filter(is_frame).count() >= AHEAD_FRAMES || self.bytes() >= AHEAD_BYTES
    }
}

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a message, waiting for room.
    pub fn push(&self, message: Message) {
        let full = |state: &mut State| {
            !state.closed && (state.messages.len() >= MESSAGES || state.bytes() >= BYTES)
        };
        let state = self.changed.wait_while(self.lock(), full);
        state.unwrap_or_else(PoisonError::into_inner).messages.push_back(message);
    }

    pub fn pop(&self) -> Option<Message> {
        self.lock().messages.pop_front().inspect(|_| self.changed.notify_one())
    }

    /// Waits up to `timeout` for the caller to want more, and returns whether it does.
    pub fn wait_for_demand(&self, timeout: Duration) -> bool {
        let ahead = |state: &mut State| !state.closed && state.is_ahead();
        let result = self.changed.wait_timeout_while(self.lock(), timeout, ahead);
        !result.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// An empty buffer.
    pub fn spare(&self) -> Vec<u8> {
        self.lock().spare.pop().unwrap_or_default()
    }

    pub fn recycle(&self, mut bytes: Vec<u8>) {
        if bytes.capacity() <= SPARE_BYTES {
            bytes.clear();
            self.lock().spare.push(bytes);
        }
    }

    pub fn close(&self) {
        self.lock().closed = true;
        self.changed.notify_one();
    }

    pub fn is_closed(&self) -> bool {
        self.lock().closed
    }
}
