package manifest

// served is the shape of a contribution that only a service can answer.
func served(s shape) shape {
	return func(n node) {
		s(n)
		n.require(n.hasService, "needs contributes.service")
	}
}

func service() shape {
	cron := matching("five cron fields", `[A-Za-z0-9*/,?-]+( +[A-Za-z0-9*/,?-]+){4}`)
	run := strict(must("id", id.upTo(64)), must("cron", cron.upTo(64)), may("timezone", text(1, 64)))
	return loose(
		must("entry", needed(anyPath, ServiceEntry)), must("runtime", oneOf("host")),
		may("permissions", strict(may("exec", list(text(1, 128), 0, 32)), may("sockets", list(socket(), 0, 32)))),
		may("provides", set(oneOf("browser", "source-control", "notifications", "tracker", "quota", "opencode"), 1, 6)),
		may("surface", onlyTrue), may("keepRunning", onlyTrue),
		may("schedule", list(run, 1, 8).then(unique("id"))),
	)
}

func socket() shape {
	path := text(1, 512)
	paths := list(path, 0, 16)
	return either(path, strict(
		must("id", id.upTo(64)), may("path", path),
		may("candidates", strict(may("linux", paths), may("darwin", paths), may("win32", paths))),
	).then(someOf("path", "candidates")))
}

func sessionEvents() shape {
	event := oneOf(
		"turn-started", "turn-finished", "turn-failed", "permission-asked", "question-asked",
		"session-created", "session-archived", "session-deleted",
	)
	return strict(must("events", set(event, 1, 8)), may("content", onlyTrue))
}

func wait() shape {
	name := matching("up to 32 letters, digits and underscores, starting with a letter", `[A-Za-z]\w{0,31}`)
	parameter := strict(must("type", oneOf("string", "number", "boolean")), may("description", text(1, 200)), may("required", onlyTrue))
	return strict(
		must("id", both(id.exact, text(1, 32))), must("title", text(1, 40)), must("description", text(1, 200)),
		may("params", record(name, parameter, 0, 8)), may("interval", integer(10_000, 3_600_000)),
	)
}
