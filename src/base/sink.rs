//! Appending many small pieces to a buffer.
//!
//! In wasm every copy of unknown length is a `memory.copy`, which V8 makes through a call into
//! C. Encoding is mostly commas, quotes and one-byte counts, and for those a loop is far quicker.

use std::io;

const SHORT: usize = 12;

#[inline]
pub(crate) fn put(out: &mut Vec<u8>, bytes: &[u8]) {
    if bytes.len() > SHORT {
        return out.extend_from_slice(bytes);
    }
    for byte in bytes {
        out.push(*byte);
    }
}

/// Lets serde_json and postcard write through [`put`].
pub(crate) struct Sink<'a>(pub(crate) &'a mut Vec<u8>);

impl io::Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        put(self.0, bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl postcard::ser_flavors::Flavor for Sink<'_> {
    type Output = ();

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        put(self.0, bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// `value` as JSON text.
pub(crate) fn json(value: &impl serde::Serialize) -> Option<String> {
    let mut text = Vec::with_capacity(1024);
    serde_json::to_writer(Sink(&mut text), value).ok()?;
    String::from_utf8(text).ok()
}
