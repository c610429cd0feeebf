//! Drawing and transfers, bit for bit: against the reference renderer, and against worked values.

mod streams;
