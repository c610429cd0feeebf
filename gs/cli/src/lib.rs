//! The tessera command: replays, measures and debugs GS dumps.
