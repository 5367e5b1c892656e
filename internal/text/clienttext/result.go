package clienttext

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"aforesaid/internal/text/pattern"
)

// Said is something that the person said in the course of a turn.
type Said struct {
	// Question is the agent's, if Text answers one.
	Question, Text string
}

// A Result is what a client's own words in a tool's output say.
type Result struct {
	// Refused is set if the call never ran, because the person or a rule declined it.
	Refused bool
	// Unfinished is set if the call goes on in the background, or was cut off.
	Unfinished bool
	Said       []Said
	// Plan is one that the person approved, with any changes of theirs.
	Plan string
}

var (
	refusal = pattern.Lazy(`^(?:Error: )?(?:The user doesn't want to |The agent proposed a plan that was rejected|User rejected |` +
		`Permission (?:for this (?:tool use|action)|to use \w+[\s\S]*) (?:was|has been) denied|(?:exec command|patch) rejected|` +
		`\[Operation Cancelled\]|The user rejected (?:this tool call|permission)|Plan rejected|Tool execution (?:was )?(?:denied|cancelled)|` +
		`This tool call was rejected by the user|.{0,300} -- NOT a tool or system failure)`)
	feedback     = pattern.Lazy(`(?is)(?:the user said|user feedback|feedback): *\n?(.*)`)
	afterthought = pattern.Lazy(`(?s)\n+(?:Note: The user's next message|<system-reminder>).*`)
	unfinished   = pattern.Lazy(`^(?:Command (?:running in background with ID|was manually backgrounded|exceeded the .{0,80}background|moved to background|is running in background)|` +
		`Background (?:command|shell) started|\[Request interrupted by user|aborted by user|<tool_use_error>(?:Sibling tool call errored|Cancelled))`)

	answersOpening = pattern.Lazy(`^[^"\n]{0,60}\banswer[^"\n]{0,30}: "`)
	answersClosing = pattern.Lazy(`(?s)\. (?:You can now continue with|Read the answers carefully).*$`)
	// clarified lists the questions that the person wants to discuss, with any answers so far.
	clarified    = pattern.Lazy(`(?m)^- "(.*)"\n  Answer: (.*)$`)
	approvedPlan = pattern.Lazy(`(?s)^User has approved (?:your|the) plan.*?\n## Approved Plan[^\n]*:\n(.*)`)
)

// ReadResult looks at what a tool returned. input is the summary of its
// arguments, and failed says whether the client marked the result as an error.
// A tool's own output cannot pass for the person's words: only an error can be a
// refusal, and only a tool that asks questions has answers.
func ReadResult(tool, input, output string, failed bool) Result {
	const longestOpening = 2000
	opening := output[:min(len(output), longestOpening)]
	switch name := strings.ToLower(strings.ReplaceAll(tool, "_", "")); {
	case failed && refusal().MatchString(opening):
		return Result{Refused: true, Said: refusalFeedback(output)}
	case unfinished().MatchString(opening):
		return Result{Unfinished: true}
	case failed:
	case name == "exitplanmode":
		if plan := approvedPlan().FindStringSubmatch(output); plan != nil {
			return Result{Plan: strings.TrimSpace(plan[1])}
		}
	case strings.HasPrefix(name, "askuser"), name == "requestuserinput":
		return Result{Said: answers(input, output)}
	}
	return Result{}
}

func refusalFeedback(output string) (said []Said) {
	match := feedback().FindStringSubmatch(output)
	if match == nil || strings.HasPrefix(output, "The agent proposed a plan") { // which quotes the plan
		return nil
	}
	text := strings.TrimSpace(afterthought().ReplaceAllString(match[1], ""))
	if !strings.HasPrefix(text, "The user wants to clarify these questions") {
		return appendSaid(nil, "", text)
	}
	for _, pair := range clarified().FindAllStringSubmatch(text, -1) {
		said = appendSaid(said, pair[1], pair[2])
	}
	return said
}

func answers(input, output string) (said []Said) {
	if opening := answersOpening().FindString(output); opening != "" {
		return quotedAnswers(answersClosing().ReplaceAllString(output[len(opening):], ""))
	}
	// The others answer in JSON, by each question's id or number.
	_, list, _ := strings.Cut(input, "questions: ")
	questions := gjson.Parse(list).Array()
	gjson.Get(output, "answers").ForEach(func(key, answer gjson.Result) bool {
		var question string
		for number, asked := range questions {
			if asked.Get("id").Str == key.Str || strconv.Itoa(number) == key.Str {
				question = asked.Get("question").Str
			}
		}
		if answer.IsObject() {
			answer = answer.Get("answers")
		}
		var parts []string
		for _, part := range answer.Array() {
			parts = append(parts, strings.TrimPrefix(part.String(), "user_note: "))
		}
		said = appendSaid(said, question, strings.Join(parts, "; "))
		return true
	})
	return said
}

// quotedAnswers reads `Q"="A", "Q"="A"`, in which nothing is escaped.
func quotedAnswers(text string) (said []Said) {
	pieces := strings.Split(text, `"="`)
	question := pieces[0]
	for i, piece := range pieces[1:] {
		answer, next := piece, ""
		if at := strings.LastIndex(piece, `, "`); at >= 0 && i < len(pieces)-2 {
			answer, next = piece[:at], piece[at+len(`, "`):]
		}
		answer, notes, _ := strings.Cut(answer, `" user notes: `)
		answer, _, _ = strings.Cut(answer, `" selected preview:`)
		if answer = strings.TrimSuffix(answer, `"`); strings.TrimSpace(notes) != strings.TrimSpace(answer) { // a typed answer is given twice
			answer += "\n" + notes
		}
		said = appendSaid(said, question, answer)
		question = next
	}
	return said
}

func appendSaid(said []Said, question, text string) []Said {
	text = strings.TrimSpace(text)
	if text == "" {
		return said
	}
	return append(said, Said{question, text})
}
