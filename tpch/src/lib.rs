//! TPC-H for fanin.
