//! How much memory a text takes once it has been parsed.

/// About the most bytes of memory that an envelope or an entry with this text takes when it has been parsed.
///
/// It looks only at which bytes there are, so it is quick and works on any input. A plain move comes to about seven
/// times its length, and an array of small objects to a hundred.
pub fn parsed_bytes(text: &[u8]) -> usize {
    text.iter().map(|byte| usize::from(COSTS[usize::from(*byte)])).sum()
}

/// The memory that each byte can stand for.
const COSTS: [u16; 256] = {
    let mut costs = [4; 256];
    // An object and an array each have room for several members from the start.
    costs[b'{' as usize] = 640;
    costs[b'[' as usize] = 160;
    costs[b',' as usize] = 96;
    costs[b':' as usize] = 64;
    // These begin the parts of a rule, which is compiled as it is read.
    costs[b'(' as usize] = 384;
    costs[b'+' as usize] = 384;
    costs[b'-' as usize] = 384;
    costs[b'&' as usize] = 384;
    costs[b'|' as usize] = 384;
    costs
};
