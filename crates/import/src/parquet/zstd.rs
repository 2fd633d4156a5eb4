//! Zstandard pages. The `parquet` crate reads them with a C library, which would need a C compiler for WebAssembly.

use std::io::Read;

use ::parquet::column::page::{Page, PageMetadata, PageReader};
use ::parquet::errors::{ParquetError, Result};
use ruzstd::decoding::StreamingDecoder;

use crate::MAX_FILE_BYTES;

/// Wraps a reader that was told that its pages are not compressed.
pub struct Pages<R>(pub R);

impl<R: PageReader> PageReader for Pages<R> {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.0.get_next_page()? else { return Ok(None) };
        let (bytes, levels) = match &mut page {
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(Some(page)),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize)
            }
        };
        let (levels, mut frames) = bytes.split_at(levels.min(bytes.len()));
        let mut plain = levels.to_vec();
        while !frames.is_empty() {
            let frame = StreamingDecoder::new(&mut frames).map_err(|cause| ParquetError::General(cause.to_string()))?;
            frame.take(MAX_FILE_BYTES.saturating_sub(plain.len()) as u64).read_to_end(&mut plain)?;
        }
        *bytes = plain.into();
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl<R: PageReader> Iterator for Pages<R> {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
