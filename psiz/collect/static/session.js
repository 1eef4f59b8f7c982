// A participant's session with `psiz collect serve`.
//
// An answer waits in the browser's storage until the server has it on disk, and may be sent any
// number of times, so neither a reload nor a lost connection loses or doubles one.
"use strict";

{
  const N_PRELOADED = 3;
  const root = document.body.appendChild(document.createElement("main"));
  let wording = { offline: "…" };

  // Resolves to the server's reply, a refusal included. Anything else is tried again.
  const ask = async (path, options) => {
    const attempt = async () => {
      const reply = await fetch(path, { ...options, signal: AbortSignal.timeout(15_000) });
      const body = await reply.json();
      if (body.refused === "busy" || !(reply.ok || body.refused)) throw new Error(reply.statusText);
      return body;
    };
    const body = await psiz.persist(attempt, () => psiz.notice("connection", wording.offline));
    psiz.notice("connection", "");
    return body;
  };

  // The token and the unsent answers. Where storage is blocked, they last as long as the page.
  const openRecord = (name) => {
    const record = { token: psiz.randomHex(16), unsent: [] };
    const withStorage = (action) => {
      try {
        if (name) action(localStorage);
      } catch {}
    };
    withStorage((storage) => Object.assign(record, JSON.parse(storage.getItem(name))));
    record.save = () => withStorage((storage) => storage.setItem(name, JSON.stringify(record)));
    record.save();
    return record;
  };

  // Whatever is still under way draws into a root that has left the page. Never resolves.
  const stop = (reason) => {
    const last = document.createElement("main");
    root.replaceWith(last);
    psiz.tell(last, wording[reason] ?? wording.ended);
    return new Promise(() => {});
  };

  class Session {
    constructor(study) {
      this.study = study;
      this.link = psiz.link(study, Object.fromEntries(new URLSearchParams(location.search)));
      const name = `psiz ${study.key} ${psiz.linkedId(study, this.link) ?? ""}`;
      this.record = openRecord(study.is_preview ? null : name);
      addEventListener("beforeunload", (event) => this.record.unsent.length && event.preventDefault());
    }

    post(path, body) {
      const headers = { "Content-Type": "application/json", Authorization: `Bearer ${this.record.token}` };
      return ask(path, { method: "POST", headers, body: JSON.stringify(body) });
    }

    async join(consent) {
      const reply = await this.post("session", { link: this.link, consent });
      if (reply.refused) await stop(reply.refused);
      wording = { ...this.study.wording, ...reply.wording };
      this.state = reply;
    }

    get nextNumber() {
      return Math.max(this.state.n_answered, this.record.unsent.at(-1)?.trial ?? 0) + 1;
    }

    setUnsent(answers) {
      this.record.unsent = answers;
      this.record.save();
    }

    // Resolves once nothing is unsent.
    send() {
      return (this.sending ??= this.sendAll().finally(() => (this.sending = null)));
    }

    async sendAll() {
      while (this.record.unsent.length) {
        const reply = await this.post("answer", this.record.unsent[0]);
        if (reply.refused === "ended") await stop("ended");
        if (reply.refused) await this.join(false); // the server's count stands
        else this.state = reply;
        this.setUnsent(reply.refused ? [] : this.record.unsent.slice(1));
      }
    }

    upcoming() {
      const trials = this.state.trials.filter(({ trial }) => trial >= this.nextNumber);
      psiz.preload(this.study.media, trials.slice(0, N_PRELOADED).flatMap(({ stimuli }) => stimuli));
      return trials[0];
    }

    async runTrials() {
      const { task, media } = this.study;
      const { n_practice, n_trial } = this.state;
      while (!this.state.completion) {
        const given = this.upcoming();
        if (!given) {
          psiz.tell(root, wording.saving);
          await this.send();
          continue;
        }
        const progress = psiz.progress(wording, given.trial, n_practice, n_trial);
        const answer = await psiz.runTrial(root, { task, media, wording, progress, stimuli: given.stimuli });
        this.setUnsent([...this.record.unsent, { trial: given.trial, ...answer }]);
        this.send();
        if (given.trial === n_practice) await psiz.endPractice(root, wording);
      }
    }

    async run() {
      const stays = this.study.is_preview;
      await this.join(false);
      if (this.state.needs_consent) {
        this.setUnsent([]);
        if (!(await psiz.askConsent(root, wording))) {
          return psiz.end(root, wording, wording.declined, this.study.declined, { stays });
        }
        psiz.tell(root, wording.loading);
        await this.join(true);
      }
      await this.send();
      if (!this.state.completion) {
        this.upcoming();
        await psiz.instruct(root, wording, this.state.n_answered > 0);
        await this.runTrials();
      }
      const { completion, participant } = this.state;
      psiz.end(root, wording, wording.finished, completion, { participant, stays });
    }
  }

  ask("study").then((study) => {
    wording = study.wording;
    psiz.setLanguage(study);
    if (study.is_preview) document.body.append(psiz.element("p", "preview", "Preview: nothing is saved"));
    return new Session(study).run();
  });
}
