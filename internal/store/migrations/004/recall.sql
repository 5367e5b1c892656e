-- Every prompt asks for these, and other documents may be many.
CREATE INDEX memories_in_memory_folders ON memories (path) WHERE kind = 'document' AND path GLOB '*[/\]memory[/\]*';
