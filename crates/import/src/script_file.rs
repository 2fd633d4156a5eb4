//! A script as it is kept in a file: plain or gzipped, and in any encoding that [`decode_text`] knows.

use std::io::{BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use crate::refusal::{Result, malformed, too_long};
use crate::text::decode_text;

/// The text of a script and the name of its encoding. Inflating stops as soon as there are more than `most_bytes`.
pub fn read_script(source: impl Read, most_bytes: usize) -> Result<(String, &'static str)> {
    let (mut source, mut bytes, most) = (BufReader::new(source), Vec::new(), most_bytes as u64 + 1);
    // A pipe may give only one byte at first, and no text starts with the first byte of gzip's mark.
    if source.fill_buf().map_err(|cause| malformed(cause.to_string()))?.starts_with(b"\x1F") {
        let read = MultiGzDecoder::new(source).take(most).read_to_end(&mut bytes);
        read.map_err(|cause| malformed(format!("the gzip file is damaged: {cause}")))?;
    } else {
        source.take(most).read_to_end(&mut bytes).map_err(|cause| malformed(cause.to_string()))?;
    }
    if let Some(format) = archive_format(&bytes) {
        return Err(malformed(format!(
            "it is in pg_dump's {format} format; turn it into SQL with \"pg_restore -f - FILE\""
        )));
    } else if bytes.len() > most_bytes {
        return Err(too_long(most_bytes));
    }
    // pg_dump ends its lines with line feeds, so a carriage return is part of a value, and must stay.
    if bytes.starts_with(b"--\n-- PostgreSQL database ") {
        return String::from_utf8(bytes).map(|text| (text, "UTF-8")).or_else(|error| decode_text(error.into_bytes()));
    }
    decode_text(bytes)
}

fn archive_format(file: &[u8]) -> Option<&'static str> {
    // A tar file starts with the name of its first member.
    [(&b"PGDMP"[..], "custom"), (b"toc.dat\0", "tar")]
        .into_iter()
        .find(|(mark, _)| file.starts_with(mark))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, read::GzEncoder};

    use super::*;

    fn gzipped(source: impl Read) -> impl Read {
        GzEncoder::new(source, Compression::fast())
    }

    #[test]
    fn inflating_stops_at_the_limit() {
        assert_eq!(read_script(gzipped(&b"SELECT 1;\r\n"[..]), 11).unwrap().0, "SELECT 1;\n");
        let endless = gzipped(std::io::repeat(b' '));
        assert_eq!(read_script(endless, 1 << 20).unwrap_err().sqlstate, "54000");
    }

    #[test]
    fn a_cut_file_and_an_archive_are_refused() {
        let cut = gzipped(&b"SELECT 1; SELECT 2;"[..]).take(20);
        assert!(read_script(cut, 100).unwrap_err().message.contains("damaged"));
        for archive in [&b"PGDMP\x01\x10"[..], b"toc.dat\0\0\0"] {
            assert!(read_script(gzipped(archive), 100).unwrap_err().message.contains("pg_restore -f -"));
        }
    }

    #[test]
    fn a_dump_keeps_its_carriage_returns() {
        let dump = "--\n-- PostgreSQL database dump\n--\nINSERT INTO t VALUES ('a\r\nb');\n";
        assert_eq!(read_script(dump.as_bytes(), 100).unwrap().0, dump);
    }
}
