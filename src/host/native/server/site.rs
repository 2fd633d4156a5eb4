//! The playground's files.

use std::path::PathBuf;

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::routing::get;
use tower_http::services::ServeDir;

/// Where the built playground is.
pub enum Site {
    /// On disk.
    Directory(PathBuf),
    /// In the program: the contents of the file at a path such as `pkg/index.js`.
    Embedded(fn(&str) -> Option<&'static [u8]>),
}

impl<P: Into<PathBuf>> From<P> for Site {
    fn from(directory: P) -> Site {
        Site::Directory(directory.into())
    }
}

impl Site {
    /// Has the site answer whatever the routes do not.
    pub(super) fn serve_behind<S: Clone + Send + Sync + 'static>(&self, routes: Router<S>) -> Router<S> {
        let contents = match self {
            Site::Directory(directory) => return routes.fallback_service(ServeDir::new(directory)),
            Site::Embedded(contents) => *contents,
        };
        routes.fallback_service(get(async move |uri: Uri| {
            let path = uri.path().strip_prefix('/').filter(|path| !path.is_empty()).unwrap_or("index.html");
            let media_type = mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream");
            contents(path).map(|body| ([(header::CONTENT_TYPE, media_type)], body)).ok_or(StatusCode::NOT_FOUND)
        }))
    }
}
