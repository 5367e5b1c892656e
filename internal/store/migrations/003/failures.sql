-- Known fixes are worked out from the failed calls when they are needed.
CREATE INDEX entries_failed ON entries (session) WHERE outcome = 'failed';
