-- An exchange's stamp, for as long as the exchange is stored. It overrides any row of stamps under the
-- exchange's id. Ids are random, so a first sync would write a page of stamps for each exchange.
-- A note's stamp is not kept here: it must outlast a recovery that loses the note's row.
CREATE TABLE exchange_stamps (memory INTEGER PRIMARY KEY, remote INTEGER NOT NULL, stamp TEXT NOT NULL) STRICT;

CREATE TRIGGER stamp_outlives_exchange AFTER DELETE ON memories BEGIN
    INSERT OR REPLACE INTO stamps SELECT old.id, remote, stamp FROM exchange_stamps WHERE memory = old.num;
    DELETE FROM exchange_stamps WHERE memory = old.num;
END;
