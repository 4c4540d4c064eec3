// What is shown where an address leads nowhere.
import {html} from '../lit/lit-html.js';
import {link, linkHere, parameters} from '../core/address.js';
import {heading, whenKnown} from '../parts/bits.js';

export const noState = ({error}) => html`<section class="card">${whenKnown({error})}</section>`;

export const noSuchPage = () => heading('There is no such page', html`Go to the <a href=${link('')}>overview</a>.`);

export const brokenPage = failure => heading('This page cannot be shown', `Check its address. ${failure}`);

/** The choice is the operator's, since the same row number means another message in another outbox. */
export const noSuchOutbox = ({outboxes}) => html`
  ${heading(`There is no outbox “${parameters().outbox}”`, 'It may have been renamed. Open the same page in:')}
  <p class="actions start">${outboxes.map(({name}) => html`<a class="button" href=${linkHere({outbox: name})}>${name}</a>`)}</p>`;
