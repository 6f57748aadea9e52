-- Parallel transactions keep their invariants: transfers conserve money, no audit sees half of one,
-- and a one-place buffer loses neither an item nor a wake-up.
import Control.Concurrent
import Control.Concurrent.STM
import Control.Exception
import Control.Monad

spawn :: Int -> IO a -> IO (IO a)
spawn c act = do
  v <- newEmptyMVar
  takeMVar v <$ forkOn c (act >>= putMVar v)

transfer :: TVar Int -> TVar Int -> Int -> STM ()
transfer from to amount = do
  modifyTVar' to (+ amount)
  modifyTVar' from (subtract amount)
  readTVar from >>= \left -> when (left < 0) (throwSTM Underflow)

main :: IO ()
main = do
  accounts <- replicateM 8 (newTVarIO 100)
  commits <- newTVarIO (0 :: Int)
  let account i = accounts !! (i `mod` 8)
      audit = (\xs -> sum xs == 800 && all (>= 0) xs) <$> atomically (mapM readTVar accounts)
  tellers <- forM [0 .. 7] $ \c -> spawn c . forM_ [1 .. 3000] $ \i ->
    handle (\Underflow -> atomically (modifyTVar' commits (+ 1))) . atomically $ do
      transfer (account (i + c)) (account (i * 3 + c `div` 2)) (i `mod` 70)
      modifyTVar' commits (+ 1)
  auditors <- forM [0, 1] $ \c -> spawn c (and <$> replicateM 2000 (audit >>= evaluate))
  sequence_ tellers
  sequence (audit : auditors) >>= print
  readTVarIO commits >>= print

  buffer <- newEmptyTMVarIO
  producers <- forM [0 .. 3] $ \c -> spawn c (forM_ [1 .. 200 :: Int] (atomically . putTMVar buffer))
  consumers <- forM [3 .. 6] $ \c -> spawn c (sum <$> replicateM 200 (atomically (takeTMVar buffer)))
  sequence_ producers
  sequence consumers >>= print . sum
