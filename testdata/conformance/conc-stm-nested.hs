-- Random nests of orElse and catchSTM agree with a pure model, alone and when other threads
-- commit in the middle of them.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Bits
import Data.List (foldl')
import GHC.Conc
import System.Mem

data Txn = Add Int Int | Move Int Int | Retry | Throw Bool | Pause
         | Then Txn Txn | OrElse Txn Txn | Catch Bool Txn Txn

newtype Oops = Oops Bool deriving Show
instance Exception Oops

data Outcome = Done [Int] | Retried | Threw Bool deriving Eq

variables :: Int
variables = 24 -- more than one chunk of a transaction's log

generate :: Int -> Int -> Txn
generate depth seed
  | depth == 0 = case pick 1 20 of
      k | k < 2 -> Retry
        | k < 4 -> Throw (odd k)
        | k < 5 -> Pause
        | k < 10 -> Move (pick 2 variables) (pick 3 variables)
        | otherwise -> Add (pick 2 variables) (pick 3 100)
  | otherwise = ([Then, Then, Then, OrElse, OrElse, Catch False, Catch True] !! pick 1 7) (below 2) (below 3)
  where mix k = let x = (seed * 4 + k) * 6364136223846793005 in (x `xor` (x `shiftR` 29)) * 1442695040888963407
        pick k n = (mix k `shiftR` 20) `mod` n
        below = generate (depth - 1) . mix

model :: Txn -> [Int] -> Outcome
model txn vs = case txn of
  Add i n -> set i (vs !! i + n)
  Move i j -> set j (vs !! i)
  Retry -> Retried
  Throw k -> Threw k
  Pause -> Done vs
  Then a b -> case model a vs of { Done ws -> model b ws; other -> other }
  OrElse a b -> case model a vs of { Retried -> model b vs; other -> other }
  Catch k a b -> case model a vs of { Threw j | j == k -> model b vs; other -> other }
  where set i x = Done (take i vs ++ x : drop (i + 1) vs)

real :: IO () -> [TVar Int] -> Txn -> STM ()
real pause vs = go where
  go txn = case txn of
    Add i n -> readTVar (vs !! i) >>= writeTVar (vs !! i) . (+ n)
    Move i j -> readTVar (vs !! i) >>= writeTVar (vs !! j)
    Retry -> retry
    Throw k -> throwSTM (Oops k)
    Pause -> unsafeIOToSTM pause
    Then a b -> go a >> go b
    OrElse a b -> go a `orElse` go b
    Catch k a b -> go a `catchSTM` \e@(Oops j) -> if j == k then go b else throwSTM e

-- Runs a transaction and says whether it did what the model does from the state it saw.
agrees :: IO () -> [TVar Int] -> Txn -> IO (Bool, Outcome)
agrees pause vs txn = atomically $ do
  before <- mapM readTVar vs
  outcome <- ((real pause vs txn >> Done <$> mapM readTVar vs) `orElse` pure Retried)
    `catchSTM` \(Oops k) -> pure (Threw k)
  after <- mapM readTVar vs
  let kept = case outcome of { Done ws -> ws; _ -> before }
  pure (outcome == model txn before && after == kept, outcome)

main :: IO ()
main = do
  vs <- mapM newTVarIO [1 .. variables]
  alone <- forM [1 .. 400] $ \seed -> agrees performMinorGC vs (generate (seed `rem` 7) seed) >>= \r -> fst r `seq` pure r
  print (all fst alone, length [() | (_, Done _) <- alone], length [() | (_, Retried) <- alone])
  mapM readTVarIO vs >>= print . foldl' (\h x -> h * 31 + x) 0

  outs <- forM [1 .. 3] $ \t -> do
    out <- newEmptyMVar
    out <$ forkIO (forM [1 .. 100] (\i -> agrees yield vs (generate 5 (1000 * t + i)) >>= evaluate . fst) >>= putMVar out . and)
  mapM takeMVar outs >>= print

  -- A retry from deep inside waits on what every level read.
  flags <- replicateM 300 (newTVarIO False)
  out <- newEmptyMVar
  let level (i, flag) inner = (readTVar flag >>= \b -> if b then pure i else inner `orElse` retry)
        `catchSTM` \(Oops _) -> pure (-1)
  t <- forkIO (atomically (foldr level retry (zip [0 :: Int ..] flags)) >>= putMVar out)
  let wait = threadStatus t >>= \s -> unless (s == ThreadBlocked BlockedOnSTM) (yield >> wait)
  wait >> performMajorGC
  atomically (writeTVar (flags !! 250) True)
  takeMVar out >>= print
