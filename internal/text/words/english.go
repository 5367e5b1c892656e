package words

import "strings"

// stopWords are English function words: articles, pronouns, auxiliaries,
// prepositions and conjunctions.
var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a an the this that these those each any some all both such other another own same
		few more most much many no nor not only very too also just so than then there here
		i me my mine myself we us our ours ourselves you your yours yourself yourselves
		he him his himself she her hers herself it its itself they them their theirs themselves
		what which who whom whose when where why how
		am is are was were be been being have has had having do does did doing
		can cannot could may might must shall should will would let
		dont doesnt didnt isnt cant im ive
		about above after against at before below between by down during for from in into of off
		on onto out over through to under until up upon with again once further
		and as because but if or while whether`) {
		set[word] = true
	}
	return set
}()

// irregular maps the forms that no suffix rule can reach to their base. Forms
// that are also other words (left, bit, bound, ground) are left out.
var irregular = func() map[string]string {
	bases := map[string]string{}
	for group := range strings.FieldsSeq(`
		become:became begin:began,begun break:broke,broken bring:brought build:built rebuild:rebuilt
		buy:bought catch:caught choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn
		drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt
		fight:fought find:found fly:flew,flown forget:forgot,forgotten freeze:froze,frozen
		get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
		hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lose:lost make:made
		mean:meant meet:met override:overrode,overridden overwrite:overwrote,overwritten pay:paid
		rewrite:rewrote,rewritten ride:rode,ridden run:ran rerun:reran say:said see:saw,seen
		seek:sought sell:sold send:sent show:shown sing:sang,sung sit:sat sleep:slept
		speak:spoke,spoken spend:spent spin:spun stand:stood steal:stole,stolen stick:stuck
		swim:swam,swum take:took,taken teach:taught tell:told think:thought throw:threw,thrown
		understand:understood wake:woke,woken wear:wore,worn win:won write:wrote,written
		child:children index:indices matrix:matrices vertex:vertices person:people woman:women
		man:men analysis:analyses criterion:criteria`) {
		base, forms, _ := strings.Cut(group, ":")
		for form := range strings.SplitSeq(forms, ",") {
			bases[form] = base
		}
	}
	return bases
}()

// IsStopWord reports whether word, in any case, is a function word.
func IsStopWord(word string) bool { return stopWords[strings.ToLower(word)] }
