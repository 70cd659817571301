//! One gzip member from pieces that were compressed on different cores. Browsers read only a file's first member.

use std::io::{self, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

pub(super) struct Piece(Vec<u8>, Crc);

impl Piece {
    pub fn of(bytes: &[u8]) -> io::Result<Piece> {
        let (mut encoder, mut sum) = (DeflateEncoder::new(Vec::new(), Compression::new(2)), Crc::new());
        sum.update(bytes);
        encoder.write_all(bytes)?;
        // This ends on a whole byte without ending the stream.
        encoder.flush()?;
        Ok(Piece(std::mem::take(encoder.get_mut()), sum))
    }
}

pub(super) struct Member<Out>(Out, Crc);

impl<Out: Write> Member<Out> {
    pub fn start(mut out: Out) -> io::Result<Self> {
        out.write_all(&[0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF])?;
        Ok(Member(out, Crc::new()))
    }

    pub fn add(&mut self, Piece(bytes, sum): Piece) -> io::Result<()> {
        self.1.combine(&sum);
        self.0.write_all(&bytes)
    }

    pub fn finish(mut self) -> io::Result<()> {
        const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];
        self.0.write_all(
            &[&EMPTY_LAST_BLOCK[..], &self.1.sum().to_le_bytes(), &self.1.amount().to_le_bytes()].concat(),
        )?;
        self.0.flush()
    }
}
