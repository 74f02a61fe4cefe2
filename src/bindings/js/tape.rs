//! The encoding of the hot replies. `pkg/src/wasm/tape.ts` reads it.
//!
//! Writing JSON and parsing it was a fifth of the cost of a call, and nearly all of that text is
//! keys and phrases that were sent a moment ago. So both sides keep the latest strings in numbered
//! slots, and a string that is still in its slot crosses as its number.
//!
//! | Token | Value |
//! |---|---|
//! | `{` keys and values `.` | An object |
//! | `[` values `.` | An array |
//! | `@` slot | The string in that slot. A slot is two 7-bit characters |
//! | `=` slot, text, NUL | A string, which now has that slot |
//! | `#` digits, NUL | A whole number |
//! | `j` JSON, NUL | Anything else |
//! | `t`, `f`, `n` | `true`, `false`, `null` |

use std::cell::RefCell;
use std::fmt::Error;

use serde::ser::{self, Impossible, Serialize};

use crate::base::hash;
use crate::base::sink::{Sink, put};

const SLOTS: usize = 1024;

thread_local! {
    /// The hash of the string in each slot, or 0.
    static SENT: RefCell<[u64; SLOTS]> = const { RefCell::new([0; SLOTS]) };
}

/// Every tape must reach JavaScript, in order, or the two sides' slots would differ.
pub(super) fn write(value: &impl Serialize) -> Option<String> {
    SENT.with_borrow_mut(|sent| {
        let mut tape = Tape { out: Vec::with_capacity(512), sent };
        let text = value.serialize(&mut tape).ok().and_then(|()| String::from_utf8(tape.out).ok());
        if text.is_none() {
            sent.fill(0);
        }
        text
    })
}

struct Tape<'a> {
    out: Vec<u8>,
    sent: &'a mut [u64; SLOTS],
}

impl Tape<'_> {
    fn token(&mut self, token: u8) -> Result<(), Error> {
        self.out.push(token);
        Ok(())
    }

    fn json(&mut self, token: u8, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.out.push(token);
        serde_json::to_writer(Sink(&mut self.out), value).map_err(|_| Error)?;
        self.token(0)
    }

    #[inline(never)]
    fn string(&mut self, text: &str) -> Result<(), Error> {
        let hash = hash::quick(text) | 1;
        let slot = (hash >> 32) as usize % SLOTS;
        let held = self.sent.get_mut(slot).ok_or(Error)?;
        let is_sent = *held == hash;
        if !is_sent && memchr::memchr(0, text.as_bytes()).is_some() {
            return self.json(b'j', text);
        }
        *held = hash;
        let token = if is_sent { b'@' } else { b'=' };
        self.out.extend([token, (slot >> 7) as u8, (slot & 127) as u8]);
        if is_sent {
            return Ok(());
        }
        put(&mut self.out, text.as_bytes());
        self.token(0)
    }
}

/// The shapes that no reply has.
macro_rules! unused {
    ($($method:ident($($argument:ty),*) -> $ok:ty;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$ok, Error> {
            Err(Error)
        }
    )*};
}

type Name = &'static str;
type Never = Impossible<(), Error>;

impl ser::Serializer for &mut Tape<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    fn serialize_bool(self, flag: bool) -> Result<(), Error> {
        self.token(if flag { b't' } else { b'f' })
    }

    fn serialize_u32(self, number: u32) -> Result<(), Error> {
        self.serialize_u64(number.into())
    }

    fn serialize_u64(self, number: u64) -> Result<(), Error> {
        self.json(b'#', &number)
    }

    fn serialize_i64(self, number: i64) -> Result<(), Error> {
        self.json(b'j', &number)
    }

    fn serialize_f64(self, number: f64) -> Result<(), Error> {
        self.json(b'j', &number)
    }

    fn serialize_str(self, text: &str) -> Result<(), Error> {
        self.string(text)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, word: Name) -> Result<(), Error> {
        self.string(word)
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.token(b'n')
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: &T,
    ) -> Result<(), Error> {
        Err(Error)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        self.token(b'[').map(|()| self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        self.token(b'{').map(|()| self)
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Error> {
        self.serialize_map(None)
    }

    unused! {
        serialize_i8(i8) -> ();
        serialize_i16(i16) -> ();
        serialize_i32(i32) -> ();
        serialize_u8(u8) -> ();
        serialize_u16(u16) -> ();
        serialize_f32(f32) -> ();
        serialize_char(char) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_unit_struct(Name) -> ();
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(Name, usize) -> Never;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
    }
}

impl ser::SerializeSeq for &mut Tape<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        value.serialize(&mut **self)
    }

    fn end(self) -> Result<(), Error> {
        self.token(b'.')
    }
}

impl ser::SerializeMap for &mut Tape<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        key.serialize(&mut **self)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        value.serialize(&mut **self)
    }

    fn end(self) -> Result<(), Error> {
        self.token(b'.')
    }
}

impl ser::SerializeStruct for &mut Tape<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        key: Name,
        value: &T,
    ) -> Result<(), Error> {
        self.string(key)?;
        value.serialize(&mut **self)
    }

    fn end(self) -> Result<(), Error> {
        self.token(b'.')
    }
}
