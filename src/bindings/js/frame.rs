//! The buffer into which JavaScript writes a request.
//!
//! Passing each input as an argument would cost a call to the allocator and a copy loop in
//! JavaScript apiece. Here one `encodeInto` writes all the text, and the state follows it. The text
//! is a series of lines, which works because JSON text holds no raw line break.

use std::cell::RefCell;

use js_sys::{Uint8Array, WebAssembly};
use wasm_bindgen::prelude::*;

use super::fault;
use super::reply::Mailbox;
use crate::base::error::Error;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Replies with a view of the buffer, grown to at least `bytes`. It is detached when the memory grows.
#[wasm_bindgen]
pub fn reserve(bytes: u32, mailbox: &Mailbox) {
    let view = BUFFER.with_borrow_mut(|buffer| {
        if buffer.len() < bytes as usize {
            // Freed first, so that the new buffer can take its place.
            *buffer = Vec::new();
            *buffer = vec![0; bytes as usize];
        }
        let memory: WebAssembly::Memory = wasm_bindgen::memory().unchecked_into();
        let (start, length) = (buffer.as_mut_ptr() as u32, buffer.len() as u32);
        Uint8Array::new_with_byte_offset_and_length(&memory.buffer(), start, length)
    });
    mailbox.set_reply(&view);
}

/// The part of a request that is still unread.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    text: &'a str,
    pub(super) state: Option<&'a [u8]>,
}

impl<'a> Frame<'a> {
    pub(super) fn line(&mut self) -> &'a str {
        let end = memchr::memchr(b'\n', self.text.as_bytes()).unwrap_or(self.text.len());
        let (line, rest) = self.text.split_at_checked(end).unwrap_or_default();
        self.text = rest.get(1..).unwrap_or("");
        line
    }

    pub(super) fn rest(&self) -> &'a str {
        self.text
    }
}

pub(super) fn read(
    text_bytes: u32,
    state_bytes: i32,
    answer: impl FnOnce(Frame<'_>) -> Result<JsValue, Error>,
) -> Result<JsValue, Error> {
    BUFFER.with_borrow(|buffer| {
        let frame = buffer.split_at_checked(text_bytes as usize).and_then(|(text, rest)| {
            let state = match usize::try_from(state_bytes) {
                Ok(length) => Some(rest.get(..length)?),
                Err(_) => None,
            };
            Some(Frame { text: str::from_utf8(text).ok()?, state })
        });
        answer(frame.ok_or_else(|| fault("the request is malformed"))?)
    })
}
