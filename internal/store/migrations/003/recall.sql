-- Thresholds that were measured for each project. The decision has no use for them.
DROP TABLE fits;

-- Why a memory was given.
ALTER TABLE given ADD COLUMN reason TEXT NOT NULL DEFAULT '';

-- Short checksums of the sentences that were given, so that none is given twice.
ALTER TABLE uses ADD COLUMN told BLOB NOT NULL DEFAULT x'';
