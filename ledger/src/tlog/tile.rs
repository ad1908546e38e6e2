//! C2SP tlog-tiles: a log as static files of 256 hashes or entries.
//!
//! The `tlog_tiles` crate spells tile paths as Go's checksum database does, so the paths are made here.

use std::fmt;

/// The name of one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The level of its hashes, or `None` for a bundle of entries.
    pub level: Option<u8>,
    /// Its place in that level.
    pub index: u64,
    /// How many hashes or entries it holds, from 1 to 256.
    pub width: u64,
}

impl Tile {
    /// The number of hashes or entries in a full tile.
    pub(crate) const FULL_WIDTH: u64 = 256;

    /// Reads the part of a path after `tile/`. Each tile has one spelling.
    pub fn parse(path: &str) -> Option<Self> {
        let (level, rest) = path.split_once('/')?;
        let level = match level {
            "entries" => None,
            digits => Some(digits.parse().ok().filter(|level| *level < 64)?),
        };
        let (index, width) = match rest.split_once(".p/") {
            Some((index, width)) => (index, width.parse().ok().filter(|width| (1..Self::FULL_WIDTH).contains(width))?),
            None => (rest, Self::FULL_WIDTH),
        };
        let tile = Self { level, index: index.replace(['x', '/'], "").parse().ok()?, width };
        // Writing the path again refuses every other spelling.
        (tile.to_string() == path).then_some(tile)
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.level {
            Some(level) => write!(f, "{level}/")?,
            None => f.write_str("entries/")?,
        }
        // The index is written in groups of three digits, and all but the last have an `x`: 1234067 is x001/x234/067.
        for power in (1..=self.index.checked_ilog(1000).unwrap_or(0)).rev() {
            write!(f, "x{:03}/", self.index / 1000_u64.pow(power) % 1000)?;
        }
        write!(f, "{:03}", self.index % 1000)?;
        if self.width < Self::FULL_WIDTH { write!(f, ".p/{}", self.width) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_has_one_path() {
        assert_eq!(Tile::parse("1/x001/x234/067.p/8"), Some(Tile { level: Some(1), index: 1_234_067, width: 8 }));
        assert_eq!(Tile::parse("entries/000"), Some(Tile { level: None, index: 0, width: 256 }));
        for bad in [
            "0/0",
            "00/000",
            "64/000",
            "0/x000/001",
            "0/001/002",
            "0/000.p/0",
            "0/000.p/256",
            "0/000.p/01",
            "0/+01",
            "8/0/000",
        ] {
            assert_eq!(Tile::parse(bad), None, "{bad}");
        }
    }
}
