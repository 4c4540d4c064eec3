// All pages by their address, in the order of the menu. A page with `under` has no entry there, and a change
// of outbox leads from it to the page that this names.
import {actionsPage} from './actions.js';
import {exchangePage} from './exchange.js';
import {groupPage} from './group.js';
import {heldPage} from './held.js';
import {messagePage} from './message.js';
import {overviewPage} from './overview.js';
import {parkedPage} from './parked.js';
import {relaysPage} from './relays.js';
import {scheduledPage} from './scheduled.js';
import {searchPage} from './search.js';
import {sentPage} from './sent.js';
import {subscriptionPage} from './subscription.js';
import {subscriptionsPage} from './subscriptions.js';

export const PAGES = new Map([
  ['', {title: 'Overview', view: overviewPage}],
  ['parked', {title: 'Parked', view: parkedPage, count: tables => tables.parked}],
  ['held', {title: 'Held keys', view: heldPage, count: tables => tables.heldKeyCount}],
  ['scheduled', {title: 'Scheduled', view: scheduledPage, count: tables => tables.scheduled}],
  ['sent', {title: 'Sent', view: sentPage}],
  ['subscriptions', {title: 'Subscriptions', view: subscriptionsPage}],
  ['relays', {title: 'Relays', view: relaysPage}],
  ['actions', {title: 'Actions', view: actionsPage}],
  ['group', {title: 'Parked group', view: groupPage, under: 'parked'}],
  ['subscription', {title: 'Subscription', view: subscriptionPage, under: 'subscriptions'}],
  ['exchange', {title: 'Exchange', view: exchangePage, under: 'subscriptions'}],
  ['message', {title: 'Message', view: messagePage, under: ''}],
  ['search', {title: 'Search', view: searchPage, under: 'search'}],
]);
